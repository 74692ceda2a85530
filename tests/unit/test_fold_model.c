/* Holds the fold against the time model's table, applied to each nanosecond of random runs. */
#include "rank.h"
#include "unit.h"

#include <string.h>

enum {
#ifdef __OPTIMIZE__
    RUNS = 300,
#else
    RUNS = 30, /* the sanitized build is many times slower */
#endif
    WALL = 3000, /* past 256 slices of 10 ns, so that they double */
    LONGEST_STEP = 40,
    STREAMS = 4,
};

struct job {
    struct gt_work work;
    uint32_t correlation;
    bool is_delivered;
};

/* What really happened. */
static struct {
    uint32_t thread_path[WALL];
    bool is_off_core[WALL];
    struct job jobs[WALL];
    size_t job_count;
    uint64_t stream_free_at[STREAMS];
    uint64_t now;
    uint32_t mark;
    uint64_t seed;
} run;

static uint64_t below(uint64_t limit)
{
    return random_below(&run.seed, limit);
}

static void spend(uint32_t path, uint64_t length)
{
    for (; length > 0; length--)
        run.thread_path[run.now++] = path;
}

static void make_call(uint32_t path, uint64_t length)
{
    spend(path, length);
    call(path, run.now - length, run.now);
}

static void launch_work(void)
{
    uint32_t path = KERNEL + (uint32_t)below(MPI_COPY - KERNEL + 1);
    uint32_t stream = (uint32_t)below(STREAMS);
    /* Coarse times make work on different streams start together. */
    uint64_t start = (gt_max(run.now + below(60), run.stream_free_at[stream]) + 7) / 8 * 8;
    run.stream_free_at[stream] = start + below(120);
    run.jobs[run.job_count++] = (struct job){ .work = { start, run.stream_free_at[stream], path },
                                              .correlation = launch(path, run.now, stream) };
    make_call(LAUNCH_CALL, 1 + below(5));
}

static void change_mark(void)
{
    uint32_t inner = run.mark == ROOT ? SOLVE : HALO;
    if (run.mark != HALO && below(2)) {
        begin(inner, run.now);
        run.mark = inner;
    } else if (run.mark != ROOT) {
        end(run.mark, run.now);
        run.mark = (uint32_t)test_paths[run.mark].parent;
    }
}

static void leave_core(uint64_t length)
{
    memset(&run.is_off_core[run.now], true, length);
    spend(run.mark, length);
    tell(.kind = GT_EVENT_PROGRESS, .start = run.now, .details.received = length);
}

/* Gives the records of work that ended by then, shuffled. */
static void deliver(uint64_t ended_by)
{
    for (size_t i = 0; i < run.job_count; i++) {
        size_t other = i + below(run.job_count - i);
        struct job job = run.jobs[other];
        if (!job.is_delivered && job.work.end <= ended_by) {
            record(job.correlation, job.work.path, job.work.start, job.work.end);
            job.is_delivered = true;
        }
        run.jobs[other] = run.jobs[i];
        run.jobs[i] = job;
    }
}

static void take_step(void)
{
    static const uint32_t calls[] = { INIT, FILE_WRITE, SEND, RECV, COPY_CALL, EVENT_RECORD };
    uint64_t length = below(LONGEST_STEP);
    uint64_t choice = below(20);
    if (choice < 5) {
        launch_work();
    } else if (choice < 10) {
        make_call(calls[below(GT_COUNT(calls))], length);
    } else if (choice < 13) {
        spend(run.mark, length);
    } else if (choice < 16) {
        change_mark();
    } else if (choice < 17) {
        leave_core(length);
    } else if (choice < 18) {
        provisional_totals();
    } else {
        deliver(gt_excess(run.now, below(300)));
        flush();
    }
}

static void play(uint64_t seed)
{
    memset(&run, 0, sizeof run);
    run.seed = seed;
    while (run.now + LONGEST_STEP < WALL)
        take_step();
    spend(run.mark, WALL - run.now);
    compute_until(WALL);
    deliver(UINT64_MAX);
}

/* The path of the earliest started work in that state, the lowest of a tie; or ROOT. */
static uint32_t running_at(uint64_t time, enum gt_state state)
{
    struct gt_work best = { .start = UINT64_MAX, .path = ROOT };
    for (size_t i = 0; i < run.job_count; i++) {
        struct gt_work work = run.jobs[i].work;
        if (work.start <= time && time < work.end && test_paths[work.path].state == state &&
            (work.start < best.start || (work.start == best.start && work.path < best.path)))
            best = work;
    }
    return best.path;
}

/* What puts the rank in that state at that time, or ROOT. */
static uint32_t cause_at(uint64_t time, enum gt_state state)
{
    uint32_t work = running_at(time, state);
    if (work != ROOT)
        return work;
    return test_paths[run.thread_path[time]].state == state ? run.thread_path[time] : ROOT;
}

struct expectation {
    struct gt_path_totals rows[PATH_COUNT];
    struct gt_slice slices[WALL / 20];
};

static void judge_instant(uint64_t time, struct expectation *expected)
{
    enum gt_state state = GT_GPU_COMPUTE;
    while (state < GT_HOST_COMPUTE && cause_at(time, state) == ROOT)
        state++;
    struct gt_path_totals *charged = &expected->rows[cause_at(time, state)];
    charged->charged_ns++;
    charged->blocked_ns += state == GT_HOST_COMPUTE && run.is_off_core[time];
    expected->slices[time / 20].state_ns[state]++;

    uint32_t copy = running_at(time, GT_TRANSFER);
    uint32_t exchange = cause_at(time, GT_COMMUNICATION);
    expected->rows[copy].hidden_ns += copy != ROOT && state < GT_TRANSFER;
    expected->rows[exchange].hidden_ns += exchange != ROOT && state < GT_COMMUNICATION;
}

static bool agrees(const struct gt_totals *totals, const struct expectation *expected)
{
    bool same = totals->slices.count == GT_COUNT(expected->slices);
    for (size_t i = 0; same && i < totals->slices.count; i++)
        same = memcmp(totals->slices.items[i].state_ns, expected->slices[i].state_ns,
                      sizeof expected->slices[i].state_ns) == 0;
    uint64_t sum = 0;
    for (size_t path = 0; path < PATH_COUNT; path++) {
        const struct gt_path_totals *actual = &totals->paths.items[path];
        same = same && actual->charged_ns == expected->rows[path].charged_ns &&
               actual->hidden_ns == expected->rows[path].hidden_ns &&
               actual->blocked_ns == expected->rows[path].blocked_ns;
        sum += actual->charged_ns;
    }
    return same && sum == WALL && totals->overall.wall_ns == WALL &&
           totals->overall.estimated_ns == 0 && totals->overall.late_work_ns == 0;
}

static void late_and_shuffled_records_fold_to_the_brute_force_answer(void **state)
{
    for (unsigned seed = 1; seed <= RUNS; seed++) {
        rank_tear_down(state);
        assert_int_equal(rank_set_up(state), 0);
        play(seed);
        struct expectation expected = { 0 };
        for (uint64_t time = 0; time < WALL; time++)
            judge_instant(time, &expected);
        if (!agrees(final_totals(), &expected))
            fail_msg("the fold and the model differ for seed %u", seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RANK_TEST(late_and_shuffled_records_fold_to_the_brute_force_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
