#include "report/analyse/match/match.h"

#include "report/analyse/match/channels.h"
#include "report/analyse/match/feed.h"
#include "report/analyse/match/meetings.h"

struct source {
    const struct gt_rank *rank;
    bool has_ended;                   /* the listener wants no more of it */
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
    bool is_receive = (details->flags & (GT_RECEIVES | GT_COLLECTIVE | GT_SENDS)) == GT_RECEIVES;
    uint32_t number = gt_party_new(&matcher->all);
    struct gt_party *party = gt_party_at(&matcher->all, number);
    *party = (struct gt_party){
        .posted = { (size_t)(source - matcher->sources.items),
                    gt_call_at(&matcher->all, call)->start.ns },
        .envelope = envelope_of(details),
        .path = event->path,
        .bytes = details->sent,
        .thread = event->thread,
        .is_receive = is_receive,
        .has_data = details->sent || details->received,
    };
    if (details->flags & GT_SENDS)
        party->envelope.source = (int32_t)source->rank->data.process.rank;
    GT_TELL_OF_PARTY(&matcher->all, on_post, number, party);
    if (is_receive)
        gt_channels_post_receive(&matcher->channels, number);
    if (is_request)
        keep_request(matcher, source, event->serial, number);
    else
        end_party(matcher, number, details, call);

    if (details->flags & GT_SENDS)
        gt_channels_send(&matcher->channels, number, details->peer);
    else if (!is_receive && run->ranks.count == run->ranks_expected)
        gt_meetings_join(&matcher->meetings, number, details);
    else if (!is_receive)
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

static void take_turn(struct matcher *matcher, struct gt_feed *feed, struct gt_turn turn)
{
    const struct gt_match_listener *listener = &matcher->all.listener;
    struct source *source = &matcher->sources.items[turn.rank];
    source->rank = &matcher->all.run->ranks.items[turn.rank];
    for (const struct gt_event *event = turn.events; event < turn.events + turn.count; event++) {
        if (listener->on_event &&
            (source->has_ended || !listener->on_event(listener->context, turn.rank, event))) {
            source->has_ended = true;
            gt_feed_drop(feed, turn.rank);
            return;
        }
        if (event->kind == GT_EVENT_MESSAGE)
            gt_vec_add(&source->messages, *event);
        else if (!listener->on_event || gt_is_mpi_call(source->rank, event))
            take_call(matcher, source, event);
    }
}

static void close_source(struct source *source)
{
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
    struct gt_feed *feed = gt_feed_open(run, listener.on_event != NULL);
    for (struct gt_turn turn; gt_feed_next(feed, &turn);)
        take_turn(&matcher, feed, turn);
    GT_EACH (source, &matcher.sources)
        close_source(source);
    gt_parties_finish(&matcher.all);
    gt_channels_release(&matcher.channels);
    gt_meetings_release(&matcher.meetings);
    gt_vec_release(&matcher.sources);
}
