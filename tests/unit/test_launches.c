/* How the fold waits for GPU records, and when it gives up. Times are in nanoseconds. */
#include "rank.h"
#include "unit.h"

static void flush_often(void)
{
    for (int i = 0; i < 5; i++)
        flush();
}

static void sync_stream(uint32_t stream, uint64_t start, uint64_t end)
{
    tell(.path = STREAM_SYNC, .start = start, .end = end, .details.group = stream);
}

static void fail_to_launch(uint64_t time, uint32_t stream)
{
    tell(.path = LAUNCH_CALL, .start = time, .end = time + 5,
         .serial = launch(KERNEL, time, stream), .details.flags = GT_FAILED);
}

static void launch_graph(uint32_t correlation, uint64_t time)
{
    tell(.kind = GT_EVENT_LAUNCH, .path = KERNEL, .start = time, .serial = correlation,
         .details = { .group = 1, .flags = GT_GRAPH });
}

static void states_wait_for_a_late_record_and_counts_do_not(void **state)
{
    uint32_t kernel = launch(KERNEL, 100, 1);
    call(SEND, 200, 600);
    flush_often();
    assert_int_equal(settled_until(), 100);
    assert_int_equal(fold.sweep.totals.paths.items[SEND].calls, 1);

    record(kernel, KERNEL, 150, 500);
    flush();
    assert_int_equal(settled_until(), 600);
    assert_int_equal(time_in(GT_GPU_COMPUTE), 500 - 150);
    assert_int_equal(time_in(GT_COMMUNICATION), 600 - 500);
    assert_int_equal(final_totals()->overall.estimated_ns, 0);
}

static void the_earliest_launch_holds_the_states_whichever_thread_told_first(void **state)
{
    launch(KERNEL, 300, 1);
    launch(KERNEL, 120, 2);
    compute_until(1000);
    flush();
    assert_int_equal(settled_until(), 120);
}

static void a_record_whose_time_was_settled_is_reported_as_late(void **state)
{
    compute_until(300);
    record(99, KERNEL, 100, 400);
    compute_until(500);

    assert_int_equal(final_totals()->overall.late_work_ns, 300 - 100);
    assert_int_equal(row(KERNEL).charged_ns, 400 - 300);
    assert_int_equal(row(KERNEL).elapsed_ns, 400 - 100);
}

static void a_failed_launch_is_not_awaited(void **state)
{
    fail_to_launch(100, 1);
    compute_until(1000);
    flush();

    assert_int_equal(settled_until(), 1000);
    assert_int_equal(final_totals()->overall.unrecorded_launches, 0);
    assert_int_equal(row(KERNEL).unfinished, 0);
}

/* A flush that was under way may have missed the record, so it takes one more to give up. */
static void assert_given_up_at_second_flush(uint64_t launched, uint64_t then_settled)
{
    compute_until(1000);
    flush();
    assert_int_equal(settled_until(), launched);
    flush();
    assert_int_equal(settled_until(), then_settled);
    assert_int_equal(final_totals()->overall.unrecorded_launches, 1);
}

static void a_stream_sync_closes_a_launch_that_has_no_record(void **state)
{
    launch(KERNEL, 100, 1);
    sync_stream(1, 200, 300);
    assert_given_up_at_second_flush(100, 1000);
}

static void a_context_sync_closes_a_launch_on_any_of_its_streams(void **state)
{
    launch(KERNEL, 100, 7);
    tell(.path = CONTEXT_SYNC, .start = 200, .end = 300, .details.peer = 1);
    assert_given_up_at_second_flush(100, 1000);
}

static void a_later_record_on_its_stream_closes_a_launch(void **state)
{
    launch(KERNEL, 100, 1);
    record(launch(KERNEL, 200, 1), KERNEL, 300, 400);
    assert_given_up_at_second_flush(100, 1000);
}

static void an_event_sync_closes_only_what_came_before_the_event(void **state)
{
    launch(KERNEL, 100, 1);
    tell(.path = EVENT_RECORD, .start = 150, .end = 155, .details = { .group = 1, .tag = 42 });
    run_on_gpu(COPY, 160, 170);
    launch(KERNEL, 200, 1);
    tell(.path = EVENT_SYNC, .start = 300, .end = 400, .details.tag = 42);
    assert_given_up_at_second_flush(100, 200);
}

static void what_does_not_cover_a_launch_leaves_it_open(void **state)
{
    launch(KERNEL, 100, 1);
    sync_stream(2, 200, 210);
    tell(.path = CONTEXT_SYNC, .start = 220, .end = 230, .details.peer = 2);
    tell(.path = EVENT_SYNC, .start = 240, .end = 250, .details.tag = 42);
    tell(.path = STREAM_SYNC, .start = 260, .details = { .group = 1, .flags = GT_NOT_READY });
    tell(.path = STREAM_SYNC, .start = 270, .details = { .group = 1, .flags = GT_FAILED });
    record(launch(KERNEL, 300, 2), KERNEL, 310, 320);
    flush_often();

    assert_int_equal(settled_until(), 100);
    assert_int_equal(row(KERNEL).unfinished, 1);
}

static void flushes_of_single_buffers_close_nothing(void **state)
{
    launch(KERNEL, 100, 1);
    sync_stream(1, 200, 300);
    for (int i = 0; i < 5; i++)
        tell(.kind = GT_EVENT_FLUSH, .details.flags = GT_PARTIAL);
    assert_int_equal(settled_until(), 100);
}

static void a_copy_without_a_record_is_not_a_missing_kernel(void **state)
{
    launch(COPY, 100, 1);
    sync_stream(1, 200, 300);
    flush_often();

    assert_int_equal(settled_until(), 300);
    assert_int_equal(final_totals()->overall.unrecorded_launches, 0);
}

static void a_graph_stays_open_for_more_records_until_a_sync(void **state)
{
    launch_graph(50, 100);
    compute_until(500);
    record(50, KERNEL, 110, 200);
    flush_often();
    assert_int_equal(settled_until(), 100);

    record(50, OTHER_KERNEL, 200, 450);
    sync_stream(1, 500, 600);
    flush_often();
    assert_int_equal(settled_until(), 600);
    assert_int_equal(time_in(GT_GPU_COMPUTE), 90 + 250);
    assert_int_equal(final_totals()->overall.unrecorded_launches, 0);
}

static void assert_withheld_record_still_counts(uint32_t finished)
{
    launch(OTHER_KERNEL, 400, 1);
    compute_until(1000);
    flush_often();
    record(finished, KERNEL, 110, 290);

    assert_int_equal(row(KERNEL).charged_ns, 290 - 110);
    assert_int_equal(final_totals()->overall.unrecorded_launches, 0);
}

static void a_record_is_awaited_while_running_work_may_withhold_its_buffer(void **state)
{
    uint32_t finished = launch(KERNEL, 100, 1);
    sync_stream(1, 200, 300);
    assert_withheld_record_still_counts(finished);
}

static void a_failed_launch_does_not_show_that_a_buffer_was_delivered(void **state)
{
    uint32_t finished = launch(KERNEL, 100, 1);
    sync_stream(1, 200, 300);
    fail_to_launch(350, 1);
    assert_withheld_record_still_counts(finished);
}

static void correlation_ids_may_wrap_around(void **state)
{
    const uint32_t ids[] = { UINT32_MAX - 1, UINT32_MAX, 0, 1 };
    for (size_t i = 0; i < GT_COUNT(ids); i++)
        tell(.kind = GT_EVENT_LAUNCH, .path = KERNEL, .start = 100 * (i + 1), .serial = ids[i]);
    compute_until(1000);

    for (size_t i = 0; i < GT_COUNT(ids); i++) {
        flush();
        assert_int_equal(settled_until(), 100 * (i + 1));
        record(ids[i], KERNEL, 100 * (i + 1), 100 * (i + 1) + 30);
    }
    assert_int_equal(row(KERNEL).charged_ns, 4 * 30);
    assert_int_equal(row(KERNEL).unfinished, 0);
}

static void a_provisional_view_presumes_that_an_overdue_kernel_runs(void **state)
{
    launch(KERNEL, 100, 1);
    compute_until(1000);
    assert_int_equal(provisional_totals()->paths.items[KERNEL].charged_ns, 0);

    flush();
    const struct gt_totals *totals = provisional_totals();
    assert_int_equal(totals->paths.items[KERNEL].charged_ns, 1000 - 100);
    assert_int_equal(totals->paths.items[KERNEL].unfinished, 1);
    assert_int_equal(totals->overall.estimated_ns, 1000 - 100);
}

static void a_provisional_view_leaves_no_mark_on_the_fold(void **state)
{
    uint32_t kernel = launch(KERNEL, 100, 1);
    compute_until(1000);
    flush();
    provisional_totals();
    record(kernel, KERNEL, 200, 250);

    assert_int_equal(row(KERNEL).charged_ns, 50);
    assert_int_equal(row(ROOT).charged_ns, 1000 - 50);
    assert_int_equal(final_totals()->overall.estimated_ns, 0);
}

static void time_past_a_full_backlog_is_labelled_as_estimated(void **state)
{
    launch(KERNEL, 0, 1);
    flush();
    for (uint64_t time = 1; time <= GT_MAX_BACKLOG; time++)
        compute_until(time);
    assert_int_equal(settled_until(), 0);

    /* The stretches are 1 ns each, and those up to the middle one make room. */
    compute_until(GT_MAX_BACKLOG + 1);
    assert_int_equal(final_totals()->overall.estimated_ns, GT_MAX_BACKLOG / 2 + 1);
    assert_int_equal(time_in(GT_GPU_COMPUTE), GT_MAX_BACKLOG / 2 + 1);
    assert_int_equal(time_in(GT_HOST_COMPUTE), GT_MAX_BACKLOG / 2);
}

static void time_past_a_full_launch_table_is_labelled_as_estimated(void **state)
{
    for (uint64_t time = 0; time <= GT_MAX_LAUNCHES; time++) {
        compute_until(time);
        launch(KERNEL, time, 1);
    }
    /* One launch each nanosecond, and the oldest quarter make room. */
    assert_int_equal(final_totals()->overall.estimated_ns, GT_MAX_LAUNCHES / 4);
    assert_int_equal(row(KERNEL).unfinished, GT_MAX_LAUNCHES + 1 - GT_MAX_LAUNCHES / 4);
    assert_int_equal(final_totals()->overall.wall_ns, GT_MAX_LAUNCHES);
}

static void a_graph_of_endless_kernels_is_folded_in_bounded_memory(void **state)
{
    const uint64_t kernels = 2 * (uint64_t)GT_MAX_BACKLOG;
    launch_graph(50, 0);
    compute_until(10 * kernels);
    for (uint64_t i = 0; i < kernels; i++)
        record(50, KERNEL, 10 * i, 10 * i + 7);

    const struct gt_work_queue *waiting = &fold.sweep.tracks[GT_TRACK_COMPUTE].waiting;
    assert_in_range(waiting->in_order.capacity + waiting->heap.capacity, 1, GT_MAX_BACKLOG);
    assert_int_equal(row(KERNEL).charged_ns, 7 * kernels);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(states_wait_for_a_late_record_and_counts_do_not),
        RANK_TEST(the_earliest_launch_holds_the_states_whichever_thread_told_first),
        RANK_TEST(a_record_whose_time_was_settled_is_reported_as_late),
        RANK_TEST(a_failed_launch_is_not_awaited),
        RANK_TEST(a_stream_sync_closes_a_launch_that_has_no_record),
        RANK_TEST(a_context_sync_closes_a_launch_on_any_of_its_streams),
        RANK_TEST(a_later_record_on_its_stream_closes_a_launch),
        RANK_TEST(an_event_sync_closes_only_what_came_before_the_event),
        RANK_TEST(what_does_not_cover_a_launch_leaves_it_open),
        RANK_TEST(flushes_of_single_buffers_close_nothing),
        RANK_TEST(a_copy_without_a_record_is_not_a_missing_kernel),
        RANK_TEST(a_graph_stays_open_for_more_records_until_a_sync),
        RANK_TEST(a_record_is_awaited_while_running_work_may_withhold_its_buffer),
        RANK_TEST(a_failed_launch_does_not_show_that_a_buffer_was_delivered),
        RANK_TEST(correlation_ids_may_wrap_around),
        RANK_TEST(a_provisional_view_presumes_that_an_overdue_kernel_runs),
        RANK_TEST(a_provisional_view_leaves_no_mark_on_the_fold),
        RANK_TEST(time_past_a_full_backlog_is_labelled_as_estimated),
        RANK_TEST(time_past_a_full_launch_table_is_labelled_as_estimated),
        RANK_TEST(a_graph_of_endless_kernels_is_folded_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
