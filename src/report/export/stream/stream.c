#include "report/export/stream/stream.h"

#include "common/fold/fold.h"
#include "report/analyse/clocks.h"
#include "report/analyse/match/match.h"
#include "report/analyse/replay.h"
#include "report/export/progress.h"
#include "report/export/stream/gpu.h"
#include "report/export/stream/threads.h"

#include <string.h>

enum {
    EVENTS_BETWEEN_PROGRESS = 1 << 16
};

struct reader {
    struct gt_source source;
    struct gt_threads threads;
    struct gt_gpu_lanes gpu;
    struct gt_fold fold;
    struct gt_span state; /* so far */
    uint64_t moved_ns;
    struct gt_span_name state_names[GT_STATE_COUNT];
    /* Samples are stored after the calls that they fell between, so a second reader runs ahead. */
    struct gt_replay samples;
    struct gt_event sample;
    bool has_sample;
    uint64_t flow_count;
};

static void end_state(struct reader *reader)
{
    /* Only here is a span cut in pieces: nothing is known of the state between two windows. */
    for (struct gt_span rest = reader->state; rest.start_ns < rest.end_ns;) {
        const struct gt_kept_window *window = gt_source_window(&reader->source, rest.start_ns);
        if (!window)
            break;
        struct gt_span piece = rest;
        rest.start_ns = piece.end_ns = gt_min(rest.end_ns, window->to_ns);
        gt_source_emit(&reader->source, &piece);
    }
    reader->state.start_ns = reader->state.end_ns = 0;
}

static void add_state(struct reader *reader, struct gt_work charged, enum gt_state state)
{
    struct gt_span *span = &reader->state;
    if (state != span->state || !span->end_ns) {
        end_state(reader);
        span->start_ns = gt_source_time(&reader->source, charged.start);
        span->state = state;
        span->name = reader->state_names[state].text;
        span->name_id = reader->state_names[state].id;
        span->path = charged.path;
        span->details.count = 1;
    }
    span->end_ns = gt_source_time(&reader->source, charged.end);
}

/* The rank could not know that it was waiting in MPI_Finalize, and took that for start-up. */
static void take_charge(void *context, struct gt_work charged, enum gt_state state)
{
    struct reader *reader = context;
    const struct gt_rank *rank = reader->source.rank;
    uint64_t left_ns = gt_excess(rank->paths.items[charged.path].moved_ns, reader->moved_ns);
    if (left_ns && state == GT_STARTUP && charged.end > rank->window_from_ns) {
        struct gt_work wait = charged;
        uint64_t from_ns = gt_max(charged.start, rank->window_from_ns);
        charged.start = wait.end = gt_min(charged.end, from_ns + left_ns);
        reader->moved_ns += wait.end - from_ns;
        add_state(reader, wait, GT_COMMUNICATION);
    }
    if (charged.start < charged.end)
        add_state(reader, charged, state);
}

static void find_sample(struct reader *reader)
{
    uint64_t lead = reader->source.rank->data.totals.overall.lead_thread;
    do
        reader->has_sample = gt_replay_next(&reader->samples, &reader->sample);
    while (reader->has_sample &&
           (reader->sample.kind != GT_EVENT_SAMPLE || reader->sample.thread != lead));
}

static void take_samples_before(struct reader *reader, uint64_t ns)
{
    for (; reader->has_sample && reader->sample.start < ns; find_sample(reader))
        gt_threads_take(&reader->threads, &reader->sample);
}

static void tell_sample(struct reader *reader, const struct gt_event *event)
{
    struct gt_source *source = &reader->source;
    uint64_t ns = gt_source_time(source, event->start);
    if (!source->listener.on_sample || !gt_source_shows(source, ns))
        return;
    struct gt_span_lane *lane = gt_thread_lane(&reader->threads, event->thread)->lane;
    gt_source_announce(source, lane);
    source->listener.on_sample(source->listener.context, lane, ns, event->path);
}

static void take_event(struct reader *reader, const struct gt_event *event)
{
    gt_fold_event(&reader->fold, event);
    if (event->kind == GT_EVENT_WORK) {
        gt_gpu_take_work(&reader->gpu, event);
        return;
    }
    if (event->kind == GT_EVENT_SAMPLE) {
        tell_sample(reader, event);
        return;
    }
    if (event->kind == GT_EVENT_LAUNCH)
        gt_gpu_take_launch(&reader->gpu, event,
                           gt_thread_lane(&reader->threads, event->thread)->lane);
    bool is_span = event->kind == GT_EVENT_CALL || event->kind == GT_EVENT_BEGIN ||
                   event->kind == GT_EVENT_END;
    if (is_span && event->thread == reader->sample.thread)
        take_samples_before(reader, event->start);
    gt_threads_take(&reader->threads, event);
}

static void begin_stretch(struct reader *reader, uint64_t rank_ns)
{
    gt_fold_init(&reader->fold, &reader->source.rank->data.names, GT_SECOND);
    gt_fold_skip_to(&reader->fold, rank_ns);
    gt_sweep_listen(&reader->fold.sweep, take_charge, reader);
}

static void end_stretch(struct reader *reader, bool is_final)
{
    /* A view sweeps the backlog that is left. */
    struct gt_sweep view = { 0 };
    gt_sweep_listen(&view, take_charge, reader);
    gt_fold_view(&reader->fold, is_final, &view);
    gt_sweep_release(&view);
    end_state(reader);
    take_samples_before(reader, reader->fold.known_until);
    gt_threads_end(&reader->threads, gt_max(reader->fold.known_until, reader->fold.last_mark_ns));
    gt_fold_release(&reader->fold);
}

static void begin_rank(struct reader *reader, const struct gt_rank *rank)
{
    struct gt_source *source = &reader->source;
    source->rank = rank;
    gt_vec_release(&source->windows);
    source->windows = gt_kept_between(source->run, rank, source->from_ns, source->to_ns);
    source->path_names.count = 0;
    gt_vec_resize(&source->path_names, rank->data.names.paths.count);
    if (source->listener.on_rank)
        source->listener.on_rank(source->listener.context, rank);
    reader->state = (struct gt_span){
        .lane = gt_source_lane(source, (struct gt_span_lane){ .rank = rank }, 0),
        .peer = GT_NO_PEER,
    };
    gt_replay_open(&reader->samples, rank);
    reader->has_sample = false;
    reader->moved_ns = 0;
    if (reader->threads.shows_functions && rank->data.process.sample_period_ns)
        find_sample(reader);
}

static void read_rank(struct reader *reader, const struct gt_rank *rank)
{
    const struct gt_run *run = reader->source.run;
    struct gt_replay replay;
    struct gt_event event;
    uint64_t chunk = 0;
    begin_rank(reader, rank);
    begin_stretch(reader, 0);
    gt_replay_open(&replay, rank);
    while (gt_replay_next(&replay, &event)) {
        if (replay.reader.sequence != chunk) {
            double part = (double)replay.reader.offset / (double)replay.reader.file_size;
            gt_show_progress("ranks",
                             ((double)(rank - run->ranks.items) + part) / (double)run->ranks.count);
            /* Nothing is known of the time in missing chunks or a pause, so it stays blank. */
            if (replay.reader.sequence != ++chunk ||
                (event.kind == GT_EVENT_CONTEXT && event.details.count)) {
                end_stretch(reader, true);
                begin_stretch(reader, event.start);
            }
            chunk = replay.reader.sequence;
        }
        take_event(reader, &event);
    }
    end_stretch(reader, rank->data.process.complete);
    gt_gpu_end(&reader->gpu);
    gt_replay_close(&replay);
    gt_replay_close(&reader->samples);
}

static struct gt_span_lane *lane_of(struct gt_source *source, size_t rank, uint16_t thread)
{
    struct gt_span_lane wanted = { .rank = &source->run->ranks.items[rank],
                                   .kind = GT_LANE_THREAD,
                                   .number = thread };
    struct gt_span_lane *lane = gt_source_lane(source, wanted, 0);
    gt_source_announce(source, lane);
    return lane;
}

static void take_message(void *context, const struct gt_message *message)
{
    struct reader *reader = context;
    struct gt_source *source = &reader->source;
    const struct gt_run *run = source->run;
    struct gt_flow flow = {
        .sent_ns = gt_run_time(run, &run->ranks.items[message->sent.rank], message->sent.ns),
        .received_ns =
            gt_run_time(run, &run->ranks.items[message->received.rank], message->received.ns),
        .bytes = message->bytes,
        .tag = message->tag,
    };
    if (++reader->flow_count % EVENTS_BETWEEN_PROGRESS == 0)
        gt_show_progress("messages", (double)flow.sent_ns / (double)run->to_ns);
    if (gt_min(flow.sent_ns, flow.received_ns) < source->from_ns ||
        gt_max(flow.sent_ns, flow.received_ns) >= source->to_ns)
        return;
    flow.from = lane_of(source, message->sent.rank, message->sending_thread);
    flow.to = lane_of(source, message->received.rank, message->receiving_thread);
    source->listener.on_flow(source->listener.context, &flow);
}

static void release_source(struct gt_source *source)
{
    GT_EACH (slot, &source->lanes.slots)
        free((void *)slot->value);
    gt_map_release(&source->lanes);
    gt_map_release(&source->name_ids);
    gt_vec_release(&source->path_names);
    gt_vec_release(&source->windows);
}

/*
 * Messages pair up by their order, which is known only to a timeline that has all from the start.
 */
bool gt_shows_messages(const struct gt_run *run)
{
    bool has_all = true;
    GT_EACH (rank, &run->ranks)
        has_all &= rank->timeline_is_unbroken &&
                   rank->data.process.timeline_end != GT_TIMELINE_WINDOWED &&
                   !rank->data.windows.count;
    return has_all;
}

uint64_t gt_stream(const struct gt_run *run, uint64_t from_ns, uint64_t to_ns,
                   struct gt_stream_listener listener)
{
    /* Other threads and the GPU may outlast the main thread, whose end is the run's. */
    bool is_open_ended = to_ns >= run->to_ns && run->request->to_ns == UINT64_MAX;
    struct reader reader = { .source = { .run = run,
                                         .listener = listener,
                                         .from_ns = from_ns,
                                         .to_ns = is_open_ended ? GT_NEVER : to_ns } };
    reader.gpu.source = &reader.source;
    gt_threads_init(&reader.threads, &reader.source);
    for (int state = 0; state < GT_STATE_COUNT; state++)
        reader.state_names[state] =
            gt_source_name(&reader.source, gt_string(gt_states[state].label));
    GT_EACH (rank, &run->ranks)
        read_rank(&reader, rank);
    if (listener.on_flow && gt_shows_messages(run))
        gt_match(run, (struct gt_match_listener){ .on_message = take_message, .context = &reader });
    gt_end_progress();
    gt_threads_release(&reader.threads);
    release_source(&reader.source);
    return reader.source.span_count;
}

bool gt_has_timeline(const struct gt_run *run, struct gt_error *error)
{
    size_t count = 0;
    bool is_whole = true;
    GT_EACH (rank, &run->ranks) {
        gt_kept_windows kept = gt_kept_between(run, rank, run->from_ns, run->to_ns);
        count += kept.count;
        is_whole &= rank->timeline_is_whole;
        gt_vec_release(&kept);
    }
    const struct gt_rank *first = run->ranks.items;
    return count || is_whole ||
           gt_fail(error,
                   "%s: there is no timeline to export%s: %s %s. `gputrace report` has the totals, "
                   "also as --json or --csv",
                   run->path,
                   run->request->from_ns || run->request->to_ns != UINT64_MAX ? " in that window"
                                                                              : "",
                   gt_rank_list(&first->data.process.rank, 1), gt_explain_timeline(run, first));
}
