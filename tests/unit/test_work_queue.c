#include "common/fold/work_queue.h"
#include "unit.h"

enum {
    STEPS = 2000
};

/* The plain way: a search of everything that waits. */
static struct gt_work take_earliest(struct gt_work *all, size_t *count)
{
    struct gt_work *first = all;
    for (struct gt_work *work = all; work < all + *count; work++)
        if (work->start < first->start || (work->start == first->start && work->path < first->path))
            first = work;
    struct gt_work taken = *first;
    *first = all[--*count];
    return taken;
}

static void continue_with_a_copy(struct gt_work_queue *queue)
{
    struct gt_work_queue copy = { 0 };
    assert_true(gt_work_queue_copy(&copy, queue));
    gt_work_queue_release(queue);
    *queue = copy;
}

/* Starts rise with the steps, and lie up to disorder ahead of them. */
static void compare_with_a_search(uint64_t seed, uint64_t disorder)
{
    static struct gt_work all[STEPS];
    struct gt_work_queue queue = { 0 };
    size_t count = 0;
    for (uint64_t step = 0; step < STEPS || count; step++) {
        if (step < STEPS && (!count || random_below(&seed, 5) < 3)) {
            uint64_t start = step + random_below(&seed, disorder + 1);
            all[count] = (struct gt_work){ start, start + 1, (uint32_t)random_below(&seed, 4) };
            assert_true(gt_work_queue_add(&queue, all[count++]));
        } else {
            struct gt_work expected = take_earliest(all, &count);
            assert_int_equal(gt_work_queue_first(&queue)->start, expected.start);
            struct gt_work taken = gt_work_queue_take(&queue);
            assert_int_equal(taken.end, expected.end);
            assert_int_equal(taken.path, expected.path);
        }
        assert_int_equal(gt_work_queue_count(&queue), count);
        if (step % 100 == 0)
            continue_with_a_copy(&queue);
    }
    gt_work_queue_release(&queue);
}

static void work_comes_out_by_start_and_then_path_however_it_went_in(void **state)
{
    for (uint64_t disorder = 0; disorder < 10 * (uint64_t)STEPS; disorder = 2 * disorder + 1)
        compare_with_a_search(disorder, disorder);
}

static void a_queue_that_never_empties_does_not_grow(void **state)
{
    struct gt_work_queue queue = { 0 };
    for (uint64_t start = 0; start < 100000; start++) {
        assert_true(gt_work_queue_add(&queue, (struct gt_work){ start, start + 1, 1 }));
        if (start >= 100)
            assert_int_equal(gt_work_queue_take(&queue).start, start - 100);
    }
    assert_in_range(queue.in_order.capacity, 100, 400);
    gt_work_queue_release(&queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_comes_out_by_start_and_then_path_however_it_went_in),
        cmocka_unit_test(a_queue_that_never_empties_does_not_grow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
