/* What a reader must know before trusting the figures. The most serious comes first. */
#include "report/analyse/stages.h"

static const uint64_t most_listed_ranks = 1 << 20;

static void note_missing_ranks(struct gt_run *run)
{
    if (run->ranks_traced == run->ranks_expected)
        return;
    gt_rank_numbers missing = { 0 };
    const struct gt_rank *next = run->ranks.items;
    bool can_list = !run->request->ranks.count && run->ranks_expected <= most_listed_ranks;
    for (uint64_t rank = 0; rank < run->ranks_expected && can_list; rank++) {
        if (next < run->ranks.items + run->ranks.count && next->data.process.rank == rank)
            next++;
        else
            gt_vec_add(&missing, rank);
    }
    gt_add_note(run,
                (struct gt_note){
                    .text = gt_stringf("No files from %s. Preload the library there too, or if "
                                       "their nodes do not share this folder, copy the files "
                                       "of the same folder on each node into it",
                                       missing.count ? gt_rank_list(missing.items, missing.count)
                                                     : "some ranks"),
                    .is_damage = true });
    gt_vec_release(&missing);
}

/* Each of these gives a rank's trouble in words that suit any number of ranks, or NULL. */

static const char *unfinished(const struct gt_rank *rank)
{
    if (rank->data.process.complete)
        return NULL;
    const char *call = gt_last_call(rank);
    return gt_stringf("no normal exit (killed, crashed or still running); last seen %s",
                      call ? gt_stringf("in %s", call) : "outside MPI and CUDA");
}

static const char *untraced_gpu(const struct gt_rank *rank)
{
    const char *problem = gt_text_of(rank, rank->data.process.gpu_problem_text);
    return problem[0] ? gt_stringf("GPU time counts as host time, because %s", problem) : NULL;
}

static const char *untraced_mpi(const struct gt_rank *rank)
{
    const char *problem = gt_text_of(rank, rank->data.process.mpi_problem_text);
    return problem[0] ? gt_stringf("MPI time counts as host time, because %s", problem) : NULL;
}

static const char *unfinished_kernel(const struct gt_rank *rank)
{
    GT_EACH (row, &rank->tables[GT_TABLE_KERNELS])
        if (row->unfinished)
            return gt_stringf("kernel %s was launched and had not been seen to finish", row->name);
    return NULL;
}

static const char *lost_gpu_records(const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    uint64_t lost =
        gt_max(process->gpu_dropped_records, rank->data.totals.overall.unrecorded_launches);
    if (!lost && !process->gpu_untimed_records)
        return NULL;
    return gt_stringf("GPU times are too low: CUPTI lost %s, and gave %s with no times",
                      gt_counted(lost, "record"), gt_grouped(process->gpu_untimed_records));
}

static const char *unlaunched_gpu_work(const struct gt_rank *rank)
{
    uint64_t count = rank->data.cuda.orphan_records;
    return count ? gt_stringf("GPU work with no known launch is in no phase: %s",
                              gt_counted(count, "record"))
                 : NULL;
}

static const char *wrapped_ids(const struct gt_rank *rank)
{
    uint64_t count = rank->data.cuda.wrapped_ids;
    return count ? gt_stringf("CUPTI's correlation ids wrapped round %s; nothing was lost by that",
                              gt_counted(count, "time"))
                 : NULL;
}

static const char *untraced_migrations(const struct gt_rank *rank)
{
    const char *problem = gt_text_of(rank, rank->data.cuda.migration_problem_text);
    return problem[0]
               ? gt_stringf(
                     "page migrations count as compute, because CUPTI cannot see them here (%s)",
                     problem)
               : NULL;
}

static const char *estimated_states(const struct gt_rank *rank)
{
    const struct gt_overall *overall = &rank->data.totals.overall;
    uint64_t doubtful_ns = gt_max(overall->estimated_ns, overall->late_work_ns);
    if (doubtful_ns < overall->wall_ns / 1000 || !doubtful_ns)
        return NULL;
    return gt_stringf("the states of %s are estimated, for want of GPU records at the time",
                      gt_duration(doubtful_ns));
}

static const char *idle_lead_thread(const struct gt_rank *rank)
{
    if (rank->data.totals.overall.lead_calls * 10 >= gt_call_count(rank))
        return NULL;
    return "the main thread, whose time is shown, made under a tenth of the calls";
}

static const char *windowed_timeline(const struct gt_rank *rank)
{
    if (rank->data.process.timeline_end != GT_TIMELINE_WINDOWED)
        return NULL;
    return rank->data.process.timeline_chunks
               ? "the timeline is of GPUTRACE_WINDOW only; the totals are of the whole run"
               : "GPUTRACE_WINDOW never began, so there is no timeline; the totals are exact";
}

static const char *full_tables(const struct gt_rank *rank)
{
    return rank->data.process.merged_paths
               ? "phases or call paths were too many or too deep; the rest count in their parents"
               : NULL;
}

static const char *untraced_threads(const struct gt_rank *rank)
{
    return rank->data.process.untraced_threads ? "too many threads at once; some are not traced"
                                               : NULL;
}

static const char *lost_samples(const struct gt_rank *rank)
{
    const struct gt_process *process = &rank->data.process;
    if (process->sampling_was_stopped)
        return "sampling stopped when the program set SIGURG, so functions lack later host time";
    return process->lost_samples * process->sample_period_ns > process->cpu_ns / 100
               ? "over 1% of the samples were lost; lower GPUTRACE_SAMPLE_HZ"
               : NULL;
}

/* Ranks with the same trouble share a note. */
static void note_trouble(struct gt_run *run, const char *(*describe)(const struct gt_rank *rank))
{
    enum {
        MAX_GROUPS = 8
    };
    struct group {
        const char *text;
        gt_rank_numbers ranks;
    } groups[MAX_GROUPS + 1] = { 0 };
    GT_EACH (rank, &run->ranks) {
        const char *text = describe(rank);
        struct group *group = groups;
        while (text && group->text && !gt_same(group->text, text) && group < groups + MAX_GROUPS)
            group++;
        if (!text)
            continue;
        group->text = group < groups + MAX_GROUPS ? text : "likewise, with other details";
        gt_vec_add(&group->ranks, rank->data.process.rank);
    }
    for (struct group *group = groups; group <= groups + MAX_GROUPS && group->text; group++) {
        const char *ranks = gt_rank_list(group->ranks.items, group->ranks.count);
        gt_add_note(run, (struct gt_note){ .text = gt_stringf("R%s: %s", ranks + 1, group->text) });
        gt_vec_release(&group->ranks);
    }
}

/* One note for all ranks, with the time at which the first of them stopped. */
static void note_stopped_timelines(struct gt_run *run, enum gt_timeline_end end, const char *cause)
{
    gt_rank_numbers ranks = { 0 };
    uint64_t stop_ns = UINT64_MAX;
    GT_EACH (rank, &run->ranks) {
        if (rank->data.process.timeline_end == end) {
            gt_vec_add(&ranks, rank->data.process.rank);
            stop_ns = gt_min(stop_ns, rank->data.process.timeline_stop_ns);
        }
    }
    if (ranks.count)
        gt_add_note(
            run, (struct gt_note){
                     .text = gt_stringf(
                         "R%s: the timeline stops%s %s; the totals are exact",
                         gt_rank_list(ranks.items, ranks.count) + 1,
                         stop_ns ? gt_stringf(" after %s,", gt_duration(stop_ns)) : "", cause) });
    gt_vec_release(&ranks);
}

static void note_dropped_chunks(struct gt_run *run)
{
    uint64_t dropped = 0;
    uint64_t made = 0;
    GT_EACH (rank, &run->ranks) {
        dropped += rank->data.process.dropped_chunks;
        made += rank->data.process.timeline_chunks;
    }
    if (dropped)
        gt_add_note(run, (struct gt_note){
                             .text = gt_stringf("The timeline has gaps: %s of %s were dropped "
                                                "while the disk was behind; the totals are exact",
                                                gt_grouped(dropped), gt_counted(made, "chunk")) });
}

static void note_missing_lines(struct gt_run *run)
{
    if (run->hot_spots.count && !run->hot_spots.items[0].file && !run->lacks_binary)
        gt_add_note(run, (struct gt_note){ "Compiling with -g would add source lines and inlined "
                                           "functions; it does not slow the program",
                                           .is_minor = run->has_marks });
}

void gt_note_losses(struct gt_run *run)
{
    static const char *(*const troubles[])(const struct gt_rank *) = {
        unfinished,       untraced_gpu,        untraced_mpi, unfinished_kernel,
        lost_gpu_records, unlaunched_gpu_work, wrapped_ids,  untraced_migrations,
        estimated_states, idle_lead_thread,    full_tables,  untraced_threads,
        lost_samples,
    };
    note_missing_ranks(run);
    for (size_t i = 0; i < GT_COUNT(troubles); i++)
        note_trouble(run, troubles[i]);
}

void gt_note_caveats(struct gt_run *run)
{
    gt_note_losses(run);
    note_trouble(run, windowed_timeline);
    note_stopped_timelines(run, GT_TIMELINE_CAPPED, "at its size cap (GPUTRACE_MAX_SIZE)");
    note_stopped_timelines(run, GT_TIMELINE_DISK_FAILED, "for want of a place to write it");
    note_dropped_chunks(run);
    note_missing_lines(run);
}
