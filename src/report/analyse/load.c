/* Reads the totals files, and decides which process stands for each rank. */
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/format/timeline_file.h"
#include "common/format/totals_file.h"
#include "report/analyse/folder.h"
#include "report/analyse/parallel.h"
#include "report/analyse/stages.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static const uint64_t await_limit_ns = 2 * GT_SECOND;
static const uint64_t await_step_ns = 20 * GT_MILLISECOND;
/* A rank writes every quarter of a second, so its files are only ever torn for a moment. */
static const int read_attempts = 3;

static const struct gt_process *process_of(const struct gt_rank *rank)
{
    return &rank->data.process;
}

static void release_rank(struct gt_rank *rank)
{
    gt_snapshot_release(&rank->data);
    gt_vec_release(&rank->paths);
}

static void note_damage(struct gt_run *run, const char *path, const char *problem)
{
    gt_add_note(run, (struct gt_note){ gt_stringf("%s: %s", gt_base_name(path), problem),
                                       .is_damage = true });
}

/* After exec, the files of rank0-123 are named rank0-123-1, and then rank0-123-2. */
static bool was_replaced_by_exec(const char *path, int stem)
{
    const char *name = gt_substring(path, (size_t)stem);
    const char *last_dash = strrchr(gt_base_name(name), '-');
    uint64_t number = 0;
    if (last_dash != strchr(gt_base_name(name), '-') && gt_parse_count(last_dash + 1, &number))
        stem = (int)(last_dash - name);
    return access(gt_stringf("%.*s-%" PRIu64 GT_TOTALS_SUFFIX, stem, path, number + 1), F_OK) == 0;
}

struct reading {
    const char *path;
    enum gt_totals_status status;
    const char *problem;
    struct gt_rank rank;
};

typedef GT_VEC(struct reading) readings;

static void read_process(void *context, size_t index)
{
    struct reading *reading = &((readings *)context)->items[index];
    struct gt_error error = { "" };
    int attempts = 0;
    do {
        gt_snapshot_release(&reading->rank.data);
        reading->status = gt_totals_read(reading->path, &reading->rank.data, &error);
    } while (reading->status != GT_TOTALS_READ && ++attempts < read_attempts);
    reading->problem = gt_string(error.message);
    gt_vec_resize(&reading->rank.paths, reading->rank.data.names.paths.count);
}

static void add_process(struct gt_run *run, struct reading *reading)
{
    const char *path = reading->path;
    enum gt_totals_status status = reading->status;
    int stem = (int)(strlen(path) - strlen(GT_TOTALS_SUFFIX));
    if (status == GT_TOTALS_UNREADABLE && was_replaced_by_exec(path, stem)) {
        gt_add_note(run,
                    (struct gt_note){ "A program that gave way to another by exec left no totals",
                                      .is_minor = true });
        return;
    }
    if (status == GT_TOTALS_UNREADABLE) {
        note_damage(run, path, gt_stringf("%s; skipped", reading->problem));
        return;
    }
    if (status == GT_TOTALS_OLDER)
        note_damage(run, path, "one copy of the totals is damaged; the other may be 0.25 s older");
    reading->rank.timeline_path = gt_stringf("%.*s%s", stem, path, GT_TIMELINE_SUFFIX);
    gt_vec_add(&run->ranks, reading->rank);
}

/* By rank; within a rank, the process that should stand for it comes first. */
static int compare_processes(const void *left, const void *right)
{
    const struct gt_process *a = process_of(left);
    const struct gt_process *b = process_of(right);
    if (a->rank != b->rank)
        return GT_COMPARE(a->rank, b->rank);
    if (a->spawned != b->spawned)
        return GT_COMPARE(a->spawned, b->spawned);
    if ((a->reason == GT_RANK_LAUNCHED) != (b->reason == GT_RANK_LAUNCHED))
        return a->reason == GT_RANK_LAUNCHED ? 1 : -1;
    return GT_COMPARE(gt_wall_ns(right), gt_wall_ns(left));
}

static const char *run_name_of(const struct gt_rank *rank)
{
    return gt_text_of(rank, process_of(rank)->run_text);
}

static uint64_t run_of(const struct gt_rank *rank)
{
    return gt_hash_text(run_name_of(rank), process_of(rank)->run_key);
}

/* The run that most of the files belong to. */
static uint64_t main_run(const struct gt_run *run)
{
    struct gt_map counts = { 0 };
    uint64_t most_common = 0;
    GT_EACH (rank, &run->ranks) {
        uint64_t count = gt_map_get(&counts, run_of(rank)) + 1 +
                         gt_same(run_name_of(rank), gt_base_name(run->path));
        gt_map_set(&counts, run_of(rank), count);
        if (count > gt_map_get(&counts, most_common))
            most_common = run_of(rank);
    }
    gt_map_release(&counts);
    return most_common;
}

/* Returns whether to keep the process, and says why not. chosen is the latest that was kept. */
static bool stands_for_rank(struct gt_run *run, const struct gt_rank *rank,
                            const struct gt_rank *chosen, uint64_t this_run)
{
    const struct gt_process *process = process_of(rank);
    const char *program = gt_text_of(rank, process->program_text);
    if (run_of(rank) != this_run) {
        note_damage(run, rank->timeline_path,
                    gt_stringf("belongs to another run, %s; skipped", run_name_of(rank)));
    } else if (process->spawned) {
        gt_add_note(run, (struct gt_note){ .text = gt_stringf("Processes of %s started by "
                                                              "MPI_Comm_spawn are not shown",
                                                              program) });
    } else if (!chosen || process_of(chosen)->rank != process->rank) {
        return true;
    } else if (process_of(chosen)->origin_real_ns == process->origin_real_ns) {
        note_damage(run, rank->timeline_path, "a second copy of a rank; skipped");
    } else if (process->reason != GT_RANK_LAUNCHED) {
        gt_add_note(run, (struct gt_note){ .text = gt_stringf("The job also ran %s; the report is "
                                                              "of each rank's longest program",
                                                              program) });
    }
    return false;
}

static void choose_processes(struct gt_run *run)
{
    uint64_t this_run = main_run(run);
    size_t kept = 0;
    gt_vec_sort(&run->ranks, compare_processes);
    GT_EACH (rank, &run->ranks) {
        if (!stands_for_rank(run, rank, kept ? &run->ranks.items[kept - 1] : NULL, this_run)) {
            release_rank(rank);
            continue;
        }
        run->ranks_expected = gt_max(run->ranks_expected, process_of(rank)->rank + 1);
        run->ranks_expected = gt_max(run->ranks_expected, process_of(rank)->world_size);
        run->ranks.items[kept++] = *rank;
    }
    run->ranks_traced = run->ranks.count = kept;
}

static void read_folder(struct gt_run *run)
{
    GT_EACH (rank, &run->ranks)
        release_rank(rank);
    run->ranks.count = run->notes.count = run->ranks_expected = 0;
    gt_paths files = gt_list_totals(run->path);
    readings all = { 0 };
    GT_EACH (file, &files)
        gt_vec_add(&all, ((struct reading){ .path = *file }));
    gt_in_parallel(all.count, read_process, &all);
    GT_EACH (reading, &all)
        add_process(run, reading);
    gt_vec_release(&all);
    gt_vec_release(&files);
    choose_processes(run);
}

static bool all_have_finished(const struct gt_run *run)
{
    bool finished = run->ranks_traced == run->ranks_expected;
    GT_EACH (rank, &run->ranks)
        finished &= process_of(rank)->complete != 0;
    return finished;
}

bool gt_load_ranks(struct gt_run *run, struct gt_error *error)
{
    run->path = gt_find_run(run->request->path, error);
    if (!run->path)
        return false;
    uint64_t deadline = gt_clock_ns(GT_CLOCK) + await_limit_ns;
    read_folder(run);
    while (run->request->awaits_ranks && !all_have_finished(run) &&
           gt_clock_ns(GT_CLOCK) < deadline) {
        struct timespec pause = gt_timespec(await_step_ns);
        nanosleep(&pause, NULL);
        read_folder(run);
    }
    return run->ranks.count > 0 ||
           gt_fail(error, "%s: no rank could be read (%s)", run->path,
                   run->notes.count ? run->notes.items[0].text : "the files are gone");
}
