#include "report/analyse/match/match.h"

#include "report/analyse/clocks.h"
#include "report/analyse/match/channels.h"
#include "report/analyse/match/meetings.h"
#include "report/analyse/replay.h"

#include <string.h>

/* The ranks take turns of this many events. Any order gives the same matches. */
enum {
    TURN_EVENTS = 256
};

struct source {
    struct gt_replay replay;
    uint64_t run_ns;                  /* how far it has been read */
    GT_VEC(struct gt_event) messages; /* those whose call is still to come */
    struct gt_map requests;           /* serial to party */
    struct gt_map early_ends;         /* serial to place + 1 in early_outcomes */
    GT_VEC(struct gt_details) early_outcomes;
};

struct matcher {
    struct gt_parties all;
    struct gt_channels channels;
    struct gt_meetings meetings;
    GT_VEC(struct source) sources;
    GT_VEC(size_t) heap; /* of the sources that have more, the one furthest behind first */
};

bool gt_can_match(const struct gt_run *run)
{
    bool can_match = true;
    GT_EACH (rank, &run->ranks)
        can_match &= rank->timeline_is_whole;
    return can_match;
}

static struct gt_envelope envelope_of(const struct gt_details *details)
{
    return (struct gt_envelope){ details->group, details->peer, details->tag };
}

static void end_party(struct matcher *matcher, uint32_t number, const struct gt_details *outcome,
                      uint32_t call)
{
    const struct gt_party *party = gt_party_at(&matcher->all, number);
    if (!party->is_receive) {
        gt_party_complete(&matcher->all, number, outcome->flags & GT_ABANDONS ? 0 : call);
    } else if (outcome->flags & GT_ABANDONS) {
        struct gt_envelope as_posted = party->envelope;
        gt_channels_end_receive(&matcher->channels, number, &as_posted, 0);
    } else {
        struct gt_envelope taken = envelope_of(outcome);
        gt_channels_end_receive(&matcher->channels, number,
                                outcome->flags & GT_RECEIVES ? &taken : NULL, call);
    }
}

/* Threads hand their events in by turns, so a request may be seen to end before it is posted. */
static void end_request(struct matcher *matcher, struct source *source,
                        const struct gt_event *event, uint32_t call)
{
    uint32_t party = (uint32_t)gt_map_get(&source->requests, event->serial);
    if (party) {
        gt_map_set(&source->requests, event->serial, 0);
        end_party(matcher, party, &event->details, call);
        return;
    }
    if (source->early_ends.count == 0)
        source->early_outcomes.count = 0;
    gt_vec_add(&source->early_outcomes, event->details);
    gt_map_set(&source->early_ends, event->serial, source->early_outcomes.count);
}

static void keep_request(struct matcher *matcher, struct source *source, uint32_t serial,
                         uint32_t party)
{
    uint64_t early = gt_map_get(&source->early_ends, serial);
    if (early) {
        gt_map_set(&source->early_ends, serial, 0);
        end_party(matcher, party, &source->early_outcomes.items[early - 1], 0);
    } else {
        gt_map_set(&source->requests, serial, party);
    }
}

static void post(struct matcher *matcher, struct source *source, const struct gt_event *event,
                 uint32_t call)
{
    const struct gt_details *details = &event->details;
    const struct gt_run *run = matcher->all.run;
    bool is_request = details->flags & GT_POSTS;
    struct gt_party party = {
        .posted = gt_call_at(&matcher->all, call)->start,
        .envelope = envelope_of(details),
        .path = event->path,
        .bytes = details->sent,
        .thread = event->thread,
        .is_receive = (details->flags & (GT_RECEIVES | GT_COLLECTIVE | GT_SENDS)) == GT_RECEIVES,
        .has_data = details->sent || details->received,
    };
    if (details->flags & GT_SENDS)
        party.envelope.source = (int32_t)source->replay.rank->data.process.rank;
    uint32_t number = gt_party_add(&matcher->all, party);
    if (party.is_receive)
        gt_channels_post_receive(&matcher->channels, number);
    if (is_request)
        keep_request(matcher, source, event->serial, number);
    else
        end_party(matcher, number, details, call);

    if (details->flags & GT_SENDS)
        gt_channels_send(&matcher->channels, number, details->peer);
    else if (!party.is_receive && run->ranks.count == run->ranks_expected)
        gt_meetings_join(&matcher->meetings, number, details);
    else if (!party.is_receive)
        gt_party_match(&matcher->all, number, NULL, false);
}

static void take_part(struct matcher *matcher, struct source *source, const struct gt_event *event,
                      uint32_t call)
{
    if (event->details.flags & (GT_COMPLETES | GT_ABANDONS))
        end_request(matcher, source, event, call);
    else if (event->details.flags & (GT_SENDS | GT_RECEIVES | GT_COLLECTIVE))
        post(matcher, source, event, call);
}

static void take_call(struct matcher *matcher, struct source *source, const struct gt_event *event)
{
    uint32_t call = gt_call_add(&matcher->all, (size_t)(source - matcher->sources.items), event);
    size_t kept = 0;
    GT_EACH (message, &source->messages) {
        if (message->thread == event->thread)
            take_part(matcher, source, message, call);
        else
            source->messages.items[kept++] = *message;
    }
    source->messages.count = kept;
    take_part(matcher, source, event, call);
    gt_call_release(&matcher->all, call);
}

/* Returns whether the rank has more. */
static bool take_turn(struct matcher *matcher, struct source *source)
{
    const struct gt_rank *rank = source->replay.rank;
    struct gt_event event;
    uint64_t latest_ns = 0;
    for (int taken = 0; taken < TURN_EVENTS; taken++) {
        if (!gt_replay_next(&source->replay, &event))
            return false;
        if (event.kind == GT_EVENT_MESSAGE)
            gt_vec_add(&source->messages, event);
        else if (event.kind == GT_EVENT_CALL &&
                 gt_path_of(rank, event.path)->kind == GT_PATH_MPI_CALL)
            take_call(matcher, source, &event);
        latest_ns = gt_max(latest_ns, event.start);
    }
    source->run_ns = gt_run_time(matcher->all.run, rank, latest_ns);
    return true;
}

static void sift_down(struct matcher *matcher)
{
    const struct source *sources = matcher->sources.items;
    size_t *heap = matcher->heap.items;
    for (size_t at = 0, child = 1; child < matcher->heap.count; at = child, child = 2 * child + 1) {
        child += child + 1 < matcher->heap.count &&
                 sources[heap[child + 1]].run_ns < sources[heap[child]].run_ns;
        if (sources[heap[at]].run_ns <= sources[heap[child]].run_ns)
            break;
        size_t moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

static void close_source(struct source *source)
{
    gt_replay_close(&source->replay);
    gt_vec_release(&source->messages);
    gt_vec_release(&source->early_outcomes);
    gt_map_release(&source->requests);
    gt_map_release(&source->early_ends);
}

void gt_match(const struct gt_run *run, struct gt_match_listener listener)
{
    struct matcher matcher = { .all = { .run = run, .listener = listener } };
    matcher.channels.all = matcher.meetings.all = &matcher.all;
    gt_vec_resize(&matcher.sources, run->ranks.count);
    for (size_t rank = 0; rank < run->ranks.count; rank++) {
        gt_replay_open(&matcher.sources.items[rank].replay, &run->ranks.items[rank]);
        gt_vec_add(&matcher.heap, rank);
    }
    while (matcher.heap.count) {
        struct source *source = &matcher.sources.items[matcher.heap.items[0]];
        if (!take_turn(&matcher, source)) {
            close_source(source);
            matcher.heap.items[0] = matcher.heap.items[--matcher.heap.count];
        }
        sift_down(&matcher);
    }
    gt_parties_finish(&matcher.all);
    gt_channels_release(&matcher.channels);
    gt_meetings_release(&matcher.meetings);
    gt_vec_release(&matcher.sources);
    gt_vec_release(&matcher.heap);
}
