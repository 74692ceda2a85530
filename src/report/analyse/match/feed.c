#include "report/analyse/match/feed.h"

#include "report/analyse/clocks.h"
#include "report/analyse/parallel.h"
#include "report/analyse/replay.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    /* Short turns keep less in flight among many ranks. Any length gives the same matches. */
    SHORTEST_TURN = 64,
    LONGEST_TURN = 256,
    EVENTS_IN_A_ROUND = 1 << 14,
    BATCH_EVENTS = 1 << 11,
    BATCH_TURNS = 1 << 7,
    BATCHES = 8,
};

/* What the threads hand over at once. One with no turns is the last. */
struct batch {
    struct gt_event events[BATCH_EVENTS];
    struct gt_turn turns[BATCH_TURNS];
    size_t turn_count;
};

struct place {
    uint64_t run_ns; /* how far the rank has been read */
    size_t rank;
};

struct gt_feed {
    struct batch batches[BATCHES];
    const struct gt_run *run;
    bool keeps_all;
    GT_VEC(struct gt_replay) replays;
    _Atomic bool *is_dropped;  /* by rank */
    GT_VEC(struct place) heap; /* of the ranks that have more, the one furthest behind first */

    bool has_thread;
    pthread_t thread;
    sem_t filled;
    sem_t emptied;
    size_t batches_taken;
    size_t turns_taken;
};

static void sift_down(struct place *heap, size_t count)
{
    for (size_t at = 0, child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && heap[child + 1].run_ns < heap[child].run_ns;
        if (heap[at].run_ns <= heap[child].run_ns)
            break;
        struct place moved = heap[at];
        heap[at] = heap[child];
        heap[child] = moved;
    }
}

static size_t keep_mpi(const struct gt_rank *rank, struct gt_event *events, size_t count)
{
    size_t kept = 0;
    for (const struct gt_event *event = events; event < events + count; event++)
        if (event->kind == GT_EVENT_MESSAGE || gt_is_mpi_call(rank, event))
            events[kept++] = *event;
    return kept;
}

static struct gt_turn read_turn(struct gt_feed *feed, struct gt_event *events, size_t most)
{
    struct place *place = feed->heap.items;
    struct gt_replay *replay = &feed->replays.items[place->rank];
    struct gt_turn turn = { place->rank, events, 0 };
    if (!feed->is_dropped[place->rank])
        turn.count = gt_replay_read(replay, events, most);
    if (turn.count) {
        /* GPU records and samples come late, with earlier times. */
        uint64_t run_ns = gt_run_time(feed->run, replay->rank, events[turn.count - 1].start);
        place->run_ns = gt_max(place->run_ns, run_ns);
    } else {
        gt_replay_close(replay);
        *place = feed->heap.items[--feed->heap.count];
    }
    sift_down(feed->heap.items, feed->heap.count);
    if (!feed->keeps_all)
        turn.count = keep_mpi(replay->rank, events, turn.count);
    return turn;
}

static void fill(struct gt_feed *feed, struct batch *batch)
{
    size_t length =
        gt_max(SHORTEST_TURN, gt_min(EVENTS_IN_A_ROUND / feed->replays.count, LONGEST_TURN));
    size_t used = 0;
    batch->turn_count = 0;
    while (feed->heap.count && used + length <= BATCH_EVENTS && batch->turn_count < BATCH_TURNS) {
        batch->turns[batch->turn_count] = read_turn(feed, batch->events + used, length);
        used += batch->turns[batch->turn_count++].count;
    }
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *read_ahead(void *argument)
{
    struct gt_feed *feed = argument;
    for (size_t number = 0, turns = 1; turns; number++) {
        await(&feed->emptied);
        fill(feed, &feed->batches[number % BATCHES]);
        turns = feed->batches[number % BATCHES].turn_count;
        sem_post(&feed->filled);
    }
    return NULL;
}

static void await_batch(struct gt_feed *feed)
{
    if (feed->has_thread)
        await(&feed->filled);
    else
        fill(feed, feed->batches);
}

struct gt_feed *gt_feed_open(const struct gt_run *run, bool keeps_all)
{
    struct gt_feed *feed = gt_allocate(sizeof *feed);
    feed->run = run;
    feed->keeps_all = keeps_all;
    feed->is_dropped = gt_allocate(run->ranks.count * sizeof *feed->is_dropped);
    gt_vec_resize(&feed->replays, run->ranks.count);
    for (size_t rank = 0; rank < run->ranks.count; rank++) {
        gt_replay_open(&feed->replays.items[rank], &run->ranks.items[rank]);
        gt_vec_add(&feed->heap, ((struct place){ .rank = rank }));
    }
    sem_init(&feed->filled, false, 0);
    sem_init(&feed->emptied, false, BATCHES);
    feed->has_thread =
        gt_usable_cores() > 1 && pthread_create(&feed->thread, NULL, read_ahead, feed) == 0;
    await_batch(feed);
    return feed;
}

static void close_feed(struct gt_feed *feed)
{
    if (feed->has_thread)
        pthread_join(feed->thread, NULL);
    sem_destroy(&feed->filled);
    sem_destroy(&feed->emptied);
    gt_vec_release(&feed->replays);
    gt_vec_release(&feed->heap);
    free((void *)feed->is_dropped);
    free(feed);
}

bool gt_feed_next(struct gt_feed *feed, struct gt_turn *turn)
{
    const struct batch *batch = &feed->batches[feed->batches_taken % BATCHES];
    if (feed->turns_taken == batch->turn_count && batch->turn_count) {
        feed->batches_taken += feed->has_thread;
        feed->turns_taken = 0;
        sem_post(&feed->emptied);
        await_batch(feed);
        batch = &feed->batches[feed->batches_taken % BATCHES];
    }
    if (!batch->turn_count) {
        close_feed(feed);
        return false;
    }
    *turn = batch->turns[feed->turns_taken++];
    return true;
}

void gt_feed_drop(struct gt_feed *feed, size_t rank)
{
    feed->is_dropped[rank] = true;
}
