/* The time model, on constructed events. Times are in nanoseconds. */
#include "rank.h"
#include "unit.h"

static void each_call_is_in_its_own_state_and_the_rest_is_host_compute(void **state)
{
    call(INIT, 10, 110);
    call(FILE_WRITE, 120, 150);
    call(SEND, 200, 220);
    call(LAUNCH_CALL, 300, 305);
    call(COPY_CALL, 400, 440);
    call(FINALIZE, 900, 950);
    compute_until(1000);

    assert_int_equal(time_in(GT_STARTUP), 100 + 50);
    assert_int_equal(time_in(GT_IO), 30);
    assert_int_equal(time_in(GT_COMMUNICATION), 20);
    assert_int_equal(time_in(GT_CUDA_OVERHEAD), 5);
    assert_int_equal(time_in(GT_TRANSFER), 40);
    assert_int_equal(time_in(GT_HOST_COMPUTE), 1000 - 150 - 30 - 20 - 5 - 40);
    assert_int_equal(final_totals()->overall.wall_ns, 1000);
}

/* Six things that the thread may do, for 100 ns each. */
static void pass_through_every_state(void)
{
    call(COPY_CALL, 0, 100);
    call(INIT, 100, 200);
    call(FILE_WRITE, 200, 300);
    call(SEND, 300, 400);
    call(STREAM_SYNC, 400, 500);
    compute_until(600);
}

static void a_kernel_outranks_whatever_the_thread_does(void **state)
{
    run_on_gpu(KERNEL, 0, 600);
    pass_through_every_state();
    assert_int_equal(time_in(GT_GPU_COMPUTE), 600);
}

static void a_copy_outranks_whatever_the_thread_does(void **state)
{
    run_on_gpu(COPY, 0, 600);
    pass_through_every_state();
    assert_int_equal(row(COPY).charged_ns, 600);
    assert_int_equal(row(COPY_CALL).charged_ns, 0);
}

static void gpu_work_of_mpi_yields_to_transfer_startup_and_io(void **state)
{
    run_on_gpu(MPI_COPY, 0, 600);
    pass_through_every_state();

    assert_int_equal(time_in(GT_TRANSFER), 100);
    assert_int_equal(time_in(GT_STARTUP), 100);
    assert_int_equal(time_in(GT_IO), 100);
    assert_int_equal(row(MPI_COPY).charged_ns, 600 - 300);
    assert_int_equal(row(MPI_COPY).hidden_ns, 300);
}

static void a_memset_is_compute_and_outranks_a_copy(void **state)
{
    run_on_gpu(COPY, 100, 300);
    run_on_gpu(MEMSET, 150, 200);
    compute_until(400);

    assert_int_equal(time_in(GT_GPU_COMPUTE), 50);
    assert_int_equal(time_in(GT_TRANSFER), 200 - 50);
}

static void synchronising_is_overhead_only_while_the_gpu_is_idle(void **state)
{
    run_on_gpu(KERNEL, 100, 380);
    call(STREAM_SYNC, 120, 400);

    assert_int_equal(time_in(GT_CUDA_OVERHEAD), 400 - 380);
    assert_int_equal(row(STREAM_SYNC).elapsed_ns, 400 - 120);
}

static void of_overlapping_streams_the_earliest_started_is_charged(void **state)
{
    uint32_t first = launch(OTHER_KERNEL, 0, 1);
    uint32_t second = launch(KERNEL, 0, 2);
    uint32_t inside = launch(MEMSET, 0, 3);
    compute_until(1000);
    record(inside, MEMSET, 350, 380);
    record(second, KERNEL, 300, 600);
    record(first, OTHER_KERNEL, 100, 400);

    assert_int_equal(row(OTHER_KERNEL).charged_ns, 400 - 100);
    assert_int_equal(row(KERNEL).charged_ns, 600 - 400);
    assert_int_equal(row(MEMSET).charged_ns, 0);
    assert_int_equal(row(KERNEL).elapsed_ns, 600 - 300);
}

static void gpu_work_belongs_to_the_phase_that_launched_it(void **state)
{
    begin(SOLVE, 0);
    uint32_t kernel = launch(SOLVE_KERNEL, 90, 1);
    end(SOLVE, 100);
    begin(OUTPUT, 100);
    end(OUTPUT, 500);
    record(kernel, SOLVE_KERNEL, 200, 450);

    assert_int_equal(row(SOLVE_KERNEL).charged_ns, 250);
    assert_int_equal(row(SOLVE).charged_ns, 100);
    assert_int_equal(row(OUTPUT).charged_ns, 400 - 250);
    assert_int_equal(row(OUTPUT).elapsed_ns, 400);
}

static void a_copy_under_a_kernel_is_hidden(void **state)
{
    run_on_gpu(KERNEL, 100, 300);
    run_on_gpu(COPY, 220, 350);
    compute_until(400);

    assert_int_equal(row(COPY).hidden_ns, 300 - 220);
    assert_int_equal(row(COPY).charged_ns, 350 - 300);
}

static void a_copy_call_that_waits_for_a_kernel_is_not_hidden_transfer(void **state)
{
    run_on_gpu(KERNEL, 100, 300);
    call(COPY_CALL, 150, 320);

    assert_int_equal(row(COPY_CALL).hidden_ns, 0);
    assert_int_equal(row(COPY_CALL).charged_ns, 320 - 300);
}

static void communication_under_a_kernel_or_copy_is_hidden(void **state)
{
    run_on_gpu(KERNEL, 100, 200);
    run_on_gpu(COPY, 250, 280);
    call(RECV, 150, 400);

    assert_int_equal(row(RECV).hidden_ns, (200 - 150) + (280 - 250));
    assert_int_equal(row(RECV).charged_ns, 250 - 80);
}

static void a_cuda_call_inside_mpi_is_counted_but_stays_communication(void **state)
{
    tell(.path = COPY_CALL, .start = 120, .end = 180,
         .details = { .count = 1, .flags = GT_NESTED });
    call(SEND, 100, 200);

    assert_int_equal(row(COPY_CALL).calls, 1);
    assert_int_equal(time_in(GT_TRANSFER), 0);
    assert_int_equal(time_in(GT_COMMUNICATION), 100);
}

static void calls_of_other_threads_are_counted_but_take_no_time(void **state)
{
    tell(.path = SEND, .thread = 1, .start = 100, .end = 300, .details = { .count = 1, .sent = 8 });
    call(SEND, 400, 450);

    assert_int_equal(row(SEND).calls, 2);
    assert_int_equal(row(SEND).elapsed_ns, 200 + 50);
    assert_int_equal(row(SEND).bytes_sent, 8);
    assert_int_equal(row(SEND).charged_ns, 50);
    assert_int_equal(final_totals()->overall.lead_calls, 1);
}

static void the_model_follows_a_thread_that_takes_the_lead(void **state)
{
    compute_until(100);
    tell(.kind = GT_EVENT_CONTEXT, .thread = 3, .path = SOLVE, .start = 100,
         .details.flags = GT_LEADS);
    call(SEND, 110, 190);
    tell(.path = RECV, .thread = 3, .start = 200, .end = 230, .details.count = 1);

    assert_int_equal(row(SEND).charged_ns, 0);
    assert_int_equal(row(RECV).charged_ns, 30);
    assert_int_equal(row(SOLVE).charged_ns, 200 - 100);
}

static void a_mark_elapses_with_its_children_and_is_charged_without(void **state)
{
    for (uint64_t step = 0; step < 3000; step += 1000) {
        begin(SOLVE, step + 100);
        begin(HALO, step + 200);
        end(HALO, step + 250);
        end(SOLVE, step + 500);
    }
    assert_int_equal(row(SOLVE).calls, 3);
    assert_int_equal(row(SOLVE).elapsed_ns, 3 * 400);
    assert_int_equal(row(SOLVE).charged_ns, 3 * (400 - 50));
    assert_int_equal(row(HALO).charged_ns, 3 * 50);
}

static void an_open_mark_has_elapsed_until_now(void **state)
{
    begin(SOLVE, 100);
    compute_until(400);
    assert_int_equal(row(SOLVE).elapsed_ns, 300);
    end(SOLVE, 450);
    compute_until(900);
    assert_int_equal(row(SOLVE).elapsed_ns, 350);
}

static void marks_of_other_threads_elapse_but_are_not_charged(void **state)
{
    compute_until(200);
    tell(.kind = GT_EVENT_BEGIN, .thread = 1, .path = OUTPUT, .start = 100, .details.count = 1);
    tell(.kind = GT_EVENT_BEGIN, .thread = 2, .path = OUTPUT, .start = 250, .details.count = 1);
    tell(.kind = GT_EVENT_END, .thread = 1, .path = OUTPUT, .start = 300);

    /* The second is still open, and began after the last that the lead has told. */
    assert_int_equal(row(OUTPUT).elapsed_ns, (300 - 100) + (300 - 250));
    assert_int_equal(row(OUTPUT).charged_ns, 0);
}

static void a_fold_that_starts_inside_a_mark_ignores_the_time_before(void **state)
{
    gt_fold_skip_to(&fold, 5000);
    tell(.kind = GT_EVENT_CONTEXT, .path = SOLVE, .start = 5000, .details.flags = GT_LEADS);
    end(SOLVE, 5200);
    compute_until(5300);

    assert_int_equal(row(SOLVE).charged_ns, 200);
    assert_int_equal(row(SOLVE).elapsed_ns, 0);
    assert_int_equal(time_in(GT_HOST_COMPUTE), 300);
}

static void a_call_that_has_not_returned_counts_so_far_and_never_twice(void **state)
{
    tell(.kind = GT_EVENT_PROGRESS, .path = RECV, .start = 100, .end = 400);
    tell(.kind = GT_EVENT_PROGRESS, .path = RECV, .start = 100, .end = 700);
    assert_int_equal(row(RECV).charged_ns, 600);
    assert_int_equal(row(RECV).elapsed_ns, 600);

    call(RECV, 100, 900);
    assert_int_equal(row(RECV).charged_ns, 800);
    assert_int_equal(row(RECV).elapsed_ns, 800);
}

static void time_off_the_core_counts_only_within_host_compute(void **state)
{
    run_on_gpu(KERNEL, 500, 700);
    tell(.kind = GT_EVENT_PROGRESS, .start = 1000, .details.received = 400);

    /* Off the core over 600..1000, and the kernel covers 600..700 of that. */
    assert_int_equal(row(ROOT).blocked_ns, 400 - 100);
    assert_int_equal(row(ROOT).charged_ns, 1000 - 200);
}

static void time_off_the_core_does_not_reach_back_into_a_call(void **state)
{
    call(RECV, 0, 900);
    tell(.kind = GT_EVENT_PROGRESS, .start = 1000, .details.received = 400);

    assert_int_equal(row(ROOT).blocked_ns, 1000 - 900);
    assert_int_equal(row(RECV).blocked_ns, 0);
}

static void samples_of_the_lead_and_of_workers_are_kept_apart(void **state)
{
    tell(.kind = GT_EVENT_SAMPLE, .path = FUNCTION, .details.count = 2);
    tell(.kind = GT_EVENT_SAMPLE, .path = FUNCTION, .details.count = 5, .thread = 1);

    assert_int_equal(row(FUNCTION).samples, 2);
    assert_int_equal(row(FUNCTION).worker_samples, 5);
}

static void send_to(int32_t peer, uint64_t bytes)
{
    tell(.path = SEND, .details = { .count = 1, .sent = bytes, .peer = peer, .flags = GT_SENDS });
}

static void messages_are_summed_by_peer_and_power_of_two(void **state)
{
    send_to(1, 512);
    send_to(1, 1023);
    send_to(1, 1024);
    send_to(2, 512);
    send_to(GT_NO_PEER, 0);

    /* Class 1 is no bytes and class 2 is 2^0, so 2^9 is class 11. */
    const struct gt_message_totals expected[] = {
        { .peer = 1, .size_class = 11, .count = 2, .bytes = 512 + 1023 },
        { .peer = 1, .size_class = 12, .count = 1, .bytes = 1024 },
        { .peer = 2, .size_class = 11, .count = 1, .bytes = 512 },
    };
    assert_int_equal(final_totals()->messages.count, GT_COUNT(expected));
    assert_memory_equal(final_totals()->messages.items, expected, sizeof expected);
}

static void a_completed_receive_gives_its_bytes_to_the_call_that_posted_it(void **state)
{
    call(RECV, 0, 10);
    tell(.kind = GT_EVENT_MESSAGE, .path = RECV, .start = 50,
         .details = { .received = 96, .flags = GT_RECEIVES | GT_COMPLETES });

    assert_int_equal(row(RECV).bytes_received, 96);
    assert_int_equal(row(RECV).calls, 1);
}

static void calls_that_may_wait_keep_their_sum_and_their_quickest(void **state)
{
    const struct gt_details details = { .count = 1, .group = 7, .size_class = 4 };
    tell(.path = RECV, .start = 0, .end = 70, .details = details);
    tell(.path = RECV, .start = 100, .end = 120, .details = details);

    const struct gt_wait_totals expected = {
        .path = RECV, .group = 7, .size_class = 4, .calls = 2, .sum_ns = 70 + 20, .least_ns = 20
    };
    assert_int_equal(final_totals()->waits.count, 1);
    assert_memory_equal(final_totals()->waits.items, &expected, sizeof expected);
}

static void slices_double_in_width_when_they_are_used_up(void **state)
{
    call(SEND, 5, 25);
    compute_until(2560);
    assert_int_equal(final_totals()->overall.slice_ns, 10);
    assert_int_equal(final_totals()->slices.count, 256);

    compute_until(2561);
    const struct gt_totals *totals = final_totals();
    assert_int_equal(totals->overall.slice_ns, 20);
    assert_int_equal(totals->slices.count, 128 + 1);
    assert_int_equal(totals->slices.items[0].state_ns[GT_COMMUNICATION], 20 - 5);
    assert_int_equal(totals->slices.items[1].state_ns[GT_COMMUNICATION], 25 - 20);
    assert_int_equal(totals->slices.items[128].state_ns[GT_HOST_COMPUTE], 1);
}

static void a_slice_is_named_for_the_phase_at_its_middle(void **state)
{
    begin(SOLVE, 13);
    end(SOLVE, 24);
    compute_until(30);

    /* The middles are at 5, 15 and 25. */
    const struct gt_slice *slices = final_totals()->slices.items;
    assert_int_equal(slices[0].mark, ROOT);
    assert_int_equal(slices[1].mark, SOLVE);
    assert_int_equal(slices[2].mark, ROOT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(each_call_is_in_its_own_state_and_the_rest_is_host_compute),
        RANK_TEST(a_kernel_outranks_whatever_the_thread_does),
        RANK_TEST(a_copy_outranks_whatever_the_thread_does),
        RANK_TEST(gpu_work_of_mpi_yields_to_transfer_startup_and_io),
        RANK_TEST(a_memset_is_compute_and_outranks_a_copy),
        RANK_TEST(synchronising_is_overhead_only_while_the_gpu_is_idle),
        RANK_TEST(of_overlapping_streams_the_earliest_started_is_charged),
        RANK_TEST(gpu_work_belongs_to_the_phase_that_launched_it),
        RANK_TEST(a_copy_under_a_kernel_is_hidden),
        RANK_TEST(a_copy_call_that_waits_for_a_kernel_is_not_hidden_transfer),
        RANK_TEST(communication_under_a_kernel_or_copy_is_hidden),
        RANK_TEST(a_cuda_call_inside_mpi_is_counted_but_stays_communication),
        RANK_TEST(calls_of_other_threads_are_counted_but_take_no_time),
        RANK_TEST(the_model_follows_a_thread_that_takes_the_lead),
        RANK_TEST(a_mark_elapses_with_its_children_and_is_charged_without),
        RANK_TEST(an_open_mark_has_elapsed_until_now),
        RANK_TEST(marks_of_other_threads_elapse_but_are_not_charged),
        RANK_TEST(a_fold_that_starts_inside_a_mark_ignores_the_time_before),
        RANK_TEST(a_call_that_has_not_returned_counts_so_far_and_never_twice),
        RANK_TEST(time_off_the_core_counts_only_within_host_compute),
        RANK_TEST(time_off_the_core_does_not_reach_back_into_a_call),
        RANK_TEST(samples_of_the_lead_and_of_workers_are_kept_apart),
        RANK_TEST(messages_are_summed_by_peer_and_power_of_two),
        RANK_TEST(a_completed_receive_gives_its_bytes_to_the_call_that_posted_it),
        RANK_TEST(calls_that_may_wait_keep_their_sum_and_their_quickest),
        RANK_TEST(slices_double_in_width_when_they_are_used_up),
        RANK_TEST(a_slice_is_named_for_the_phase_at_its_middle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
