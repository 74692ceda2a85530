/* Whether the timelines are worth reading, and which of them are whole. */
#include "common/format/timeline_file.h"
#include "report/analyse/parallel.h"
#include "report/analyse/stages.h"

#include <sys/stat.h>

/* A megabyte of timeline takes about 20 ms, and the summary must add little to any run. */
static const uint64_t brief_bytes_for_any_run = 6 * GT_MIB;
static const uint64_t brief_bytes_per_second = 128 * GT_KIB;
static const uint64_t brief_limit_bytes = 24 * GT_MIB;
static const size_t brief_limit_ranks = 256;

struct checks {
    struct gt_run *run;
    GT_VEC(const char *) problems; /* by rank */
};

static void check_timeline(void *context, size_t index)
{
    struct checks *checks = context;
    struct gt_rank *rank = &checks->run->ranks.items[index];
    const struct gt_process *process = &rank->data.process;
    if (process->timeline_end == GT_TIMELINE_NOT_KEPT)
        return;
    struct gt_timeline_reader reader;
    gt_timeline_open(&reader, rank->timeline_path, process->origin_real_ns);
    uint64_t found = 0;
    while (gt_timeline_next_chunk(&reader) && reader.sequence <= process->timeline_chunks)
        found++;
    gt_timeline_close(&reader);

    bool has_all = found == process->timeline_chunks;
    /* Totals are written first, so a rank that died just then lacks its last chunks. */
    bool is_cut = !process->complete && found == reader.sequence && found && !reader.damaged;
    rank->timeline_is_whole = has_all && process->timeline_end == GT_TIMELINE_WHOLE;
    rank->timeline_is_unbroken = has_all || is_cut;
    if (found)
        rank->timeline_until_ns = rank->timeline_is_whole ? GT_NEVER
                                  : process->timeline_stop_ns
                                      ? gt_min(process->timeline_stop_ns, gt_wall_ns(rank))
                                      : gt_wall_ns(rank);
    bool is_explained = found + process->dropped_chunks == process->timeline_chunks ||
                        process->timeline_end == GT_TIMELINE_DISK_FAILED;
    if (!has_all && !is_cut && !is_explained)
        checks->problems.items[index] = gt_stringf(
            "%s: %s of %s missing or damaged; the totals are exact",
            gt_base_name(rank->timeline_path), gt_grouped(process->timeline_chunks - found),
            gt_counted(process->timeline_chunks, "chunk"));
}

static bool is_short_enough_for_summary(const struct gt_run *run)
{
    uint64_t bytes = 0;
    if (run->ranks.count > brief_limit_ranks)
        return false;
    GT_EACH (rank, &run->ranks) {
        struct stat status;
        if (stat(rank->timeline_path, &status) == 0)
            bytes += (uint64_t)status.st_size;
    }
    uint64_t earned = gt_wall_ns(run->ranks.items) / GT_SECOND * brief_bytes_per_second;
    return bytes <= gt_min(brief_bytes_for_any_run + earned, brief_limit_bytes);
}

void gt_check_timelines(struct gt_run *run)
{
    const struct gt_request *request = run->request;
    run->is_window = request->from_ns > 0 || request->to_ns != UINT64_MAX;
    run->reads_timelines = !request->is_brief || run->is_window || is_short_enough_for_summary(run);
    if (!run->reads_timelines)
        return;
    struct checks checks = { .run = run };
    gt_vec_resize(&checks.problems, run->ranks.count);
    gt_in_parallel(run->ranks.count, check_timeline, &checks);
    GT_EACH (problem, &checks.problems)
        if (*problem)
            gt_add_note(run, (struct gt_note){ *problem, .is_damage = true });
    gt_vec_release(&checks.problems);
}
