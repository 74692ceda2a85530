#include "report/export/stream/threads.h"

#include "report/analyse/outline.h"

enum {
    MOST_FUNCTIONS = 100,
    MOST_LEVELS = 256,
};

/* Those that the summary would show, had it the room: none where the program marks its work. */
void gt_threads_init(struct gt_threads *threads, struct gt_source *source)
{
    const struct gt_run *run = source->run;
    *threads = (struct gt_threads){ .source = source };
    gt_vec_resize(&threads->shown_function, run->phases.count);
    uint32_t *shown = threads->shown_function.items;
    gt_outline outline = gt_outline_phases(run, MOST_FUNCTIONS, false);
    GT_EACH (row, &outline) {
        if (run->phases.items[row->phase].kind == GT_PHASE_FUNCTION) {
            shown[row->phase] = row->phase;
            threads->shows_functions = true;
        }
    }
    gt_vec_release(&outline);
    for (size_t id = 1; id < run->phases.count; id++)
        if (!shown[id] && run->phases.items[id].kind != GT_PHASE_MARK)
            shown[id] = shown[run->phases.items[id].parent];
}

struct gt_thread_lane *gt_thread_lane(struct gt_threads *threads, uint16_t index)
{
    if (index >= threads->by_index.count)
        gt_vec_resize(&threads->by_index, (size_t)index + 1);
    struct gt_thread_lane *thread = &threads->by_index.items[index];
    if (!thread->lane)
        thread->lane = gt_source_lane(threads->source,
                                      (struct gt_span_lane){ .rank = threads->source->rank,
                                                             .kind = GT_LANE_THREAD,
                                                             .number = index },
                                      0);
    return thread;
}

/* Whether a phase reaches the window is known only when something in it does. */
static void tell_begins(struct gt_source *source, struct gt_thread_lane *thread)
{
    for (; thread->begun_count < thread->open.count; thread->begun_count++) {
        struct gt_span span = thread->open.items[thread->begun_count].span;
        span.end_ns = GT_NEVER;
        gt_source_clip(source, &span);
        gt_source_announce(source, thread->lane);
        if (source->listener.on_begin)
            source->listener.on_begin(source->listener.context, &span);
    }
}

static void close_to_depth(struct gt_source *source, struct gt_thread_lane *thread, size_t depth)
{
    while (thread->open.count > depth) {
        struct gt_span span = thread->open.items[thread->open.count - 1].span;
        span.end_ns = thread->now_ns;
        if (gt_source_clip(source, &span)) {
            tell_begins(source, thread);
            gt_source_emit(source, &span);
        }
        thread->begun_count = gt_min(thread->begun_count, --thread->open.count);
    }
    thread->mark_count = gt_min(thread->mark_count, depth);
}

static void open_phase(struct gt_thread_lane *thread, struct gt_span span, uint32_t function)
{
    span.start_ns = thread->now_ns;
    span.depth = (uint32_t)thread->open.count;
    gt_vec_add(&thread->open, ((struct gt_open_phase){ span, function }));
    thread->mark_count += !function;
}

/* Functions end where they were last seen, and the thread then moves on to ns. */
static void close_functions(struct gt_source *source, struct gt_thread_lane *thread, size_t depth,
                            uint64_t ns)
{
    thread->now_ns = gt_max(thread->now_ns, gt_min(thread->lingers_until_ns, ns));
    close_to_depth(source, thread, depth);
    thread->now_ns = gt_max(thread->now_ns, ns);
}

/* The thread is in the functions of this path at ns. */
static void see_functions(struct gt_threads *threads, struct gt_thread_lane *thread, uint32_t path,
                          uint64_t ns)
{
    struct gt_source *source = threads->source;
    const struct gt_phase *phases = source->run->phases.items;
    const uint32_t *shown = threads->shown_function.items;
    uint32_t chain[MOST_FUNCTIONS];
    size_t count = 0;
    for (uint32_t id = shown[source->rank->paths.items[path].phase]; id;
         id = shown[phases[id].parent])
        chain[count++] = id;
    size_t depth = thread->mark_count;
    for (; count && depth < thread->open.count; depth++, count--)
        if (thread->open.items[depth].function != chain[count - 1])
            break;
    close_functions(source, thread, depth, ns);
    while (count--) {
        struct gt_span_name name = gt_source_name(source, phases[chain[count]].name);
        open_phase(thread,
                   (struct gt_span){ .lane = thread->lane,
                                     .kind = GT_SPAN_FUNCTION,
                                     .state = GT_HOST_COMPUTE,
                                     .name = name.text,
                                     .name_id = name.id,
                                     .path = path,
                                     .details.count = 1,
                                     .peer = GT_NO_PEER },
                   chain[count]);
    }
}

/* Puts the thread in this mark. Those that it was not seen to begin have a count of 0. */
static void move_to_mark(struct gt_source *source, struct gt_thread_lane *thread, uint32_t mark,
                         uint64_t ns)
{
    size_t depth = thread->mark_count;
    if (mark == (depth ? thread->open.items[depth - 1].span.path : 0))
        return;
    uint32_t chain[MOST_LEVELS];
    size_t count = 0;
    for (; mark && count < MOST_LEVELS; mark = (uint32_t)gt_path_of(source->rank, mark)->parent)
        chain[count++] = mark;
    for (depth = 0; count && depth < thread->mark_count; depth++, count--)
        if (thread->open.items[depth].span.path != chain[count - 1])
            break;
    close_functions(source, thread, thread->mark_count, ns);
    close_to_depth(source, thread, depth);
    while (count--) {
        struct gt_event begin = { .kind = GT_EVENT_BEGIN, .path = chain[count] };
        open_phase(thread, gt_source_span(source, &begin, thread->lane), 0);
    }
}

static void take_mark(struct gt_source *source, struct gt_thread_lane *thread,
                      const struct gt_event *event)
{
    uint64_t ns = gt_source_time(source, event->start);
    move_to_mark(source, thread, (uint32_t)gt_path_of(source->rank, event->path)->parent, ns);
    if (event->kind == GT_EVENT_END)
        return;
    close_functions(source, thread, thread->mark_count, ns);
    open_phase(thread, gt_source_span(source, event, thread->lane), 0);
}

static void add_message(struct gt_span *call, const struct gt_details *details, bool *has_peer)
{
    call->bytes_sent += details->sent;
    call->bytes_received += details->received;
    if (!(details->flags & (GT_SENDS | GT_RECEIVES)) || details->peer < 0)
        return;
    call->peer = !*has_peer || call->peer == details->peer ? details->peer : GT_NO_PEER;
    *has_peer = true;
}

static void describe_call(struct gt_thread_lane *thread, struct gt_span *call)
{
    if (call->kind == GT_SPAN_CUDA) {
        call->serial = thread->correlation;
        thread->correlation = 0;
        return;
    }
    bool has_peer = false;
    add_message(call, &call->details, &has_peer);
    GT_EACH (message, &thread->pending)
        add_message(call, &message->details, &has_peer);
    call->messages = thread->pending.items;
    call->message_count = thread->pending.count;
    thread->pending.count = 0;
}

static void take_call(struct gt_threads *threads, struct gt_thread_lane *thread,
                      const struct gt_event *event)
{
    struct gt_source *source = threads->source;
    struct gt_span call = gt_source_span(source, event, thread->lane);
    bool is_nested = event->details.flags & GT_NESTED;
    describe_call(thread, &call);
    /* A nested call comes before the MPI call around it, whose start is not yet known. */
    if (!is_nested && threads->shows_functions && thread->lane->is_lead)
        see_functions(threads, thread, event->path, call.start_ns);
    call.start_ns = gt_max(call.start_ns, thread->now_ns);
    call.end_ns = gt_max(call.end_ns, call.start_ns);
    call.depth = (uint32_t)thread->open.count + is_nested;
    if (!is_nested) {
        thread->now_ns = call.end_ns;
        thread->unreturned.path = 0;
    }
    if (gt_source_clip(source, &call)) {
        tell_begins(source, thread);
        gt_source_emit(source, &call);
    }
}

/* A sample stands for the time around it, as far as the calls on either side allow. */
static void take_sample(struct gt_threads *threads, struct gt_thread_lane *thread,
                        const struct gt_event *event)
{
    uint64_t period_ns = threads->source->rank->data.process.sample_period_ns;
    uint64_t ns = gt_source_time(threads->source, event->start);
    if (ns < thread->now_ns)
        return;
    see_functions(threads, thread, event->path,
                  gt_excess(ns + period_ns / 2, period_ns * event->details.count));
    thread->now_ns = gt_max(thread->now_ns, ns);
    thread->lingers_until_ns = ns + period_ns / 2;
}

void gt_threads_take(struct gt_threads *threads, const struct gt_event *event)
{
    struct gt_source *source = threads->source;
    struct gt_thread_lane *thread = gt_thread_lane(threads, event->thread);
    switch (event->kind) {
    case GT_EVENT_CALL:
        take_call(threads, thread, event);
        break;
    case GT_EVENT_MESSAGE:
        gt_vec_add(&thread->pending, *event);
        break;
    case GT_EVENT_BEGIN:
    case GT_EVENT_END:
        take_mark(source, thread, event);
        break;
    case GT_EVENT_CONTEXT:
        move_to_mark(source, thread, event->path, gt_source_time(source, event->start));
        break;
    case GT_EVENT_PROGRESS:
        if (event->path && gt_source_time(source, event->start) >= thread->now_ns)
            thread->unreturned = *event;
        break;
    case GT_EVENT_LAUNCH:
        thread->correlation = event->serial;
        break;
    case GT_EVENT_SAMPLE:
        take_sample(threads, thread, event);
        break;
    default:
        break;
    }
}

void gt_threads_end(struct gt_threads *threads, uint64_t rank_ns)
{
    GT_EACH (thread, &threads->by_index) {
        thread->unreturned.details = (struct gt_details){ .peer = GT_NO_PEER };
        if (thread->unreturned.path)
            take_call(threads, thread, &thread->unreturned);
        close_functions(threads->source, thread, thread->mark_count,
                        gt_source_time(threads->source, rank_ns));
        close_to_depth(threads->source, thread, 0);
        gt_vec_release(&thread->open);
        gt_vec_release(&thread->pending);
    }
    threads->by_index.count = 0;
}

void gt_threads_release(struct gt_threads *threads)
{
    gt_vec_release(&threads->by_index);
    gt_vec_release(&threads->shown_function);
}
