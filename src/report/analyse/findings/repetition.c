/* Ranks that each do the whole job. */
#include "report/analyse/blame/blame.h"
#include "report/analyse/findings/rules.h"

/* These hand out or collect shares of a job. A broadcast or a reduction proves nothing. */
static const char dividing_calls[] =
    "MPI_Scatter* MPI_Iscatter* MPI_Alltoall* MPI_Ialltoall* MPI_Reduce_scatter* MPI_Neighbor* "
    "MPI_File_* MPI_Win_* MPI_Comm_spawn*";
/* Less than this is a name, a timing or a check sum. */
static const uint64_t share_bytes = 4 * GT_KIB;

static bool exchanges_shares(const struct gt_rank *rank)
{
    uint64_t bytes = 0;
    GT_EACH (message, &rank->data.totals.messages)
        bytes += message->bytes;
    GT_EACH (row, &rank->tables[GT_TABLE_MPI]) {
        if (gt_matches(row->name, dividing_calls))
            return true;
        if (gt_matches(row->name, "MPI_Gather* MPI_Allgather* MPI_Igather* MPI_Iallgather*"))
            bytes += row->bytes_sent;
    }
    /* Calls that run under a kernel leave no mark in the slices. */
    for (size_t path = 0; path < rank->paths.count; path++) {
        const struct gt_path_totals *totals = &rank->data.totals.paths.items[path];
        if (gt_path_of(rank, path)->state == GT_COMMUNICATION && totals->hidden_ns &&
            totals->calls > 2)
            return true;
    }
    return bytes >= share_bytes;
}

/*
 * Whether nearly all of its work lies in one stretch with no communication, and is worth telling.
 */
static bool works_in_silence(const struct gt_run *run, const struct gt_rank *rank)
{
    const struct gt_totals *totals = &rank->data.totals;
    const struct gt_overall *overall = &totals->overall;
    uint64_t end_ns = gt_finalize_entry(rank) ? gt_finalize_entry(rank) : overall->wall_ns;
    uint64_t all_ns = 0;
    uint64_t stretch_ns = 0;
    uint64_t longest_ns = 0;
    for (size_t i = overall->init_end_ns / overall->slice_ns;
         i < totals->slices.count && i <= end_ns / overall->slice_ns; i++) {
        const uint64_t *ns = totals->slices.items[i].state_ns;
        uint64_t work_ns =
            ns[GT_GPU_COMPUTE] + ns[GT_TRANSFER] + ns[GT_CUDA_OVERHEAD] + ns[GT_HOST_COMPUTE];
        all_ns += work_ns;
        stretch_ns = ns[GT_COMMUNICATION] ? 0 : stretch_ns + work_ns;
        longest_ns = gt_max(longest_ns, stretch_ns);
    }
    return longest_ns >= all_ns / 5 * 4 &&
           longest_ns >= gt_max(gt_time_at_stake(run) / 3, 20 * GT_MILLISECOND);
}

/* An MPI that is linked in, or not understood, makes calls that are not seen. */
static bool may_hide_its_calls(const struct gt_run *run)
{
    GT_EACH (rank, &run->ranks)
        if (gt_text_of(rank, rank->data.process.mpi_problem_text)[0])
            return true;
    GT_EACH (phase, &run->phases)
        if (phase->kind == GT_PHASE_FUNCTION &&
            gt_matches(phase->name, "PMPI_* MPID* MPIR_* ompi_* opal_* gasnet* shmem_*"))
            return true;
    return false;
}

static bool has_more_somewhere(const struct gt_rank *rank, const struct gt_rank *peer,
                               uint64_t allowed_ns)
{
    GT_EACH (figures, &rank->phases) {
        if (gt_times_total(&figures->times) <= allowed_ns)
            continue;
        const struct gt_times *others = gt_times_in(peer, figures->phase);
        uint64_t error_ns = figures->phase ? gt_sampling_error(rank, &figures->times, others) : 0;
        if (gt_excess(gt_work_ns(rank, &figures->times), gt_work_ns(peer, others)) >
            gt_max(allowed_ns, error_ns))
            return true;
    }
    return false;
}

static uint64_t launches_of(const struct gt_rank *rank)
{
    uint64_t launches = 0;
    GT_EACH (row, &rank->tables[GT_TABLE_KERNELS])
        launches += row->calls;
    return launches;
}

static bool read_same_amount(const struct gt_rank *one, const struct gt_rank *other)
{
    uint64_t least = gt_min(one->data.usage.read_bytes, other->data.usage.read_bytes);
    uint64_t most = gt_max(one->data.usage.read_bytes, other->data.usage.read_bytes);
    return least >= 2 * share_bytes && most - least < most / 50;
}

static bool do_same_work(const struct gt_rank *one, const struct gt_rank *other,
                         bool write_one_file)
{
    const struct gt_process *a = &one->data.process;
    const struct gt_process *b = &other->data.process;
    uint64_t work_ns = gt_max(gt_work_ns(one, &one->times), gt_work_ns(other, &other->times));
    /* With other evidence, a difference is more likely to be that of two cores. */
    uint64_t allowed_ns = work_ns / (write_one_file || read_same_amount(one, other) ? 2 : 4);
    /* Ranks that take turns on a GPU stretch each other's times unevenly, but not their counts. */
    if (launches_of(one) != launches_of(other) && a->complete && b->complete)
        return false;
    return gt_same(gt_text_of(one, a->program_text), gt_text_of(other, b->program_text)) &&
           a->task == b->task && !has_more_somewhere(one, other, allowed_ns) &&
           !has_more_somewhere(other, one, allowed_ns);
}

/* Ranks that write their own parts of one file are at least twice as far into it as the first. */
static bool also_writes(const struct gt_rank *rank, const char *file,
                        const struct gt_output_row *first)
{
    GT_EACH (output, &rank->data.outputs)
        if (output->inode == first->inode && gt_same(gt_text_of(rank, output->file_text), file))
            return gt_min(output->position, first->position) >=
                   gt_max(output->position, first->position) / 5 * 3;
    return false;
}

/* The longest, or NULL. */
static const char *file_that_all_write(const struct gt_run *run)
{
    const struct gt_rank *first = run->ranks.items;
    const struct gt_output_row *longest = NULL;
    GT_EACH (output, &first->data.outputs) {
        size_t writers = 0;
        GT_EACH (rank, &run->ranks)
            writers += also_writes(rank, gt_text_of(first, output->file_text), output);
        if (writers == run->ranks.count && (!longest || output->position > longest->position))
            longest = output;
    }
    return longest ? gt_base_name(gt_text_of(first, longest->file_text)) : NULL;
}

static bool repeat_one_job(const struct gt_run *run, bool write_one_file)
{
    GT_EACH (rank, &run->ranks) {
        /* A job that was cut short may not have come to its exchanges yet. */
        bool may_exchange_later = !rank->data.process.complete && rank->tables[GT_TABLE_MPI].count;
        if ((may_exchange_later && !write_one_file) || exchanges_shares(rank) ||
            !works_in_silence(run, rank) || !do_same_work(run->ranks.items, rank, write_one_file))
            return false;
    }
    return !may_hide_its_calls(run);
}

static void place_at_main_work(const struct gt_run *run, struct gt_finding *finding)
{
    finding->phase = gt_phase_or_around(run, gt_main_phase(run, run->ranks.items));
    const struct gt_phase *phase = &run->phases.items[finding->phase];
    finding->where = finding->phase ? phase->name : "";
    finding->function = phase->kind == GT_PHASE_FUNCTION ? phase->name : NULL;
}

void gt_find_no_parallelism(struct gt_run *run)
{
    if (run->ranks.count < 2 || run->is_window || run->request->phase)
        return;
    const char *file = file_that_all_write(run);
    if (!repeat_one_job(run, file != NULL))
        return;
    uint64_t wall_ns = gt_times_total(&run->times) / run->ranks.count;
    struct gt_finding finding = { .cost_ns = wall_ns - wall_ns / run->ranks.count };
    GT_EACH (rank, &run->ranks)
        gt_accuse(&finding, rank);
    place_at_main_work(run, &finding);
    const char *work = gt_stringf("%s do the same work%s%s and exchange nothing meanwhile",
                                  gt_counted(run->ranks.count, "rank"), finding.phase ? " in " : "",
                                  finding.phase ? gt_phase_name(run, finding.phase) : "");
    if (file) {
        finding.text =
            gt_stringf("Each rank solves the whole problem: %s, and all write %s.", work, file);
        finding.advice = "Run one rank: it is as fast. More help only once the solver divides its "
                         "domain among them.";
    } else {
        finding.text = gt_stringf("Each rank probably solves the whole problem: %s. Independent "
                                  "shares, as in Monte Carlo, look the same.",
                                  work);
        finding.advice = "To be sure, run it with -n 1. If time and result are the same, use one "
                         "rank, or divide the domain among them.";
    }
    gt_add_finding(run, &finding);
}
