/* Folding many events at once must give what folding them one by one does. */
#include "rank.h"
#include "unit.h"

enum {
    RUNS = 200,
    EVENTS = 400,
};

static struct gt_event random_event(uint64_t *seed, uint64_t now, uint32_t mark)
{
    static const uint32_t calls[] = { SEND, RECV, SEND, RECV, SEND, RECV, INIT, FILE_WRITE };
    /* Now and then an event begins before the previous one has ended. */
    uint64_t start = gt_excess(now + random_below(seed, 12), 1);
    struct gt_event event = { .start = start, .end = start, .details.count = 1 };
    uint64_t choice = random_below(seed, 40);
    if (choice < 12) {
        bool begins = mark == ROOT || (mark == SOLVE && choice % 2);
        event.kind = begins ? GT_EVENT_BEGIN : GT_EVENT_END;
        event.path = !begins ? mark : mark == ROOT ? SOLVE : HALO;
        return event;
    }
    event.kind = choice == 12 ? GT_EVENT_WORK : choice < 18 ? GT_EVENT_MESSAGE : GT_EVENT_CALL;
    event.path = choice == 12 ? KERNEL : calls[random_below(seed, GT_COUNT(calls))];
    event.end += random_below(seed, 30);
    event.details.sent = random_below(seed, 100);
    event.details.received = random_below(seed, 100);
    event.details.peer = (int32_t)random_below(seed, 3);
    event.details.size_class = (uint16_t)random_below(seed, 3);
    event.details.flags = choice % 3 ? GT_SENDS : choice == 39 ? GT_NESTED : 0;
    return event;
}

static void make_events(uint64_t seed, struct gt_event *events)
{
    uint64_t now = 0;
    uint32_t mark = ROOT;
    for (struct gt_event *event = events; event < events + EVENTS; event++) {
        *event = random_event(&seed, now, mark);
        now = event->kind == GT_EVENT_WORK ? now : event->end;
        if (event->kind == GT_EVENT_BEGIN || event->kind == GT_EVENT_END)
            mark = event->kind == GT_EVENT_BEGIN ? event->path : (uint32_t)test_paths[mark].parent;
    }
}

static gt_bytes encoded_totals(void)
{
    gt_bytes bytes = { 0 };
    assert_true(gt_snapshot_encode(&(struct gt_snapshot){ .totals = *final_totals() }, &bytes));
    return bytes;
}

static void start_again(void **state)
{
    rank_tear_down(state);
    assert_int_equal(rank_set_up(state), 0);
    /* Wide slices, because a stride ends at each one's middle and end. */
    fold.sweep.totals.overall.slice_ns = 1000;
    fold.sweep.slice_stop = 500;
}

static void strides_give_the_same_totals_as_single_events(void **state)
{
    static struct gt_event events[EVENTS];
    for (uint64_t run = 1, seed = 1; run <= RUNS; run++) {
        make_events(run, events);
        start_again(state);
        for (size_t i = 0; i < EVENTS; i++)
            gt_fold_event(&fold, &events[i]);
        gt_bytes singly = encoded_totals();

        start_again(state);
        for (size_t i = 0, count; i < EVENTS; i += count) {
            count = 1 + random_below(&seed, gt_min(EVENTS - i, 50));
            gt_fold_events(&fold, &events[i], count);
        }
        gt_bytes together = encoded_totals();
        assert_int_equal(together.count, singly.count);
        assert_memory_equal(together.items, singly.items, singly.count);
        gt_vec_release(&singly);
        gt_vec_release(&together);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(strides_give_the_same_totals_as_single_events),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
