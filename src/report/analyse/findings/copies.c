/* Time that goes to moving data between the host and the GPU. */
#include "report/analyse/findings/rules.h"
#include "report/analyse/gpu.h"

enum {
    MANY_COPIES = 100,
    REPEATS = 3,
};

/* Beside its time on the device, what a copy costs the call that makes it. */
static const uint64_t call_latency_ns = 5 * GT_MICROSECOND;
/* Pinned memory gets this much from PCIe 4; pageable memory does from no common link. */
static const double link_bytes_per_ns = 20;

/* Summed over ranks. */
struct copies {
    uint64_t calls;
    uint64_t bytes;
    uint64_t ns; /* claimed or not, hidden or not */
};

typedef bool copy_filter(const struct gt_rank *rank, const struct gt_path *path,
                         const struct gt_path_totals *row);

static bool is_own_copy(const struct gt_path *path)
{
    return path->kind == GT_PATH_COPY && path->state == GT_TRANSFER && path->parent;
}

static bool crosses_link(const struct gt_rank *rank, const struct gt_path *path)
{
    return gt_matches(gt_text_of(rank, path->name), "HtoD DtoH");
}

static uint64_t weight_of(const struct gt_path_totals *row)
{
    return row->elapsed_ns + row->calls * call_latency_ns;
}

/* The time in a copy call is shared among the kinds of copy that it made. */
static void claim_rank(struct gt_run *run, struct gt_finding *finding, const struct gt_rank *rank,
                       copy_filter *is_wanted, struct copies *sum)
{
    const struct gt_path_totals *rows = rank->data.totals.paths.items;
    struct gt_map weights = { 0 };
    GT_EACH (path, &rank->data.names.paths)
        if (path->kind == GT_PATH_COPY)
            gt_map_set(&weights, path->parent,
                       gt_map_get(&weights, path->parent) +
                           weight_of(&rows[path - rank->data.names.paths.items]));
    for (size_t id = 0; weights.count && id < rank->paths.count; id++) {
        const struct gt_path *path = gt_path_of(rank, id);
        if (path->kind != GT_PATH_COPY || !rows[id].calls || !gt_is_selected(run, rank, id) ||
            !is_wanted(rank, path, &rows[id]))
            continue;
        /* An earlier rule takes the copy and its share of the call together. */
        if (rank->paths.items[id].claimed_ns)
            continue;
        uint64_t call_ns = gt_path_of(rank, path->parent)->state == GT_TRANSFER
                               ? rows[path->parent].charged_ns
                               : 0;
        call_ns = (uint64_t)((double)call_ns * (double)weight_of(&rows[id]) /
                             (double)gt_max(gt_map_get(&weights, path->parent), 1));
        gt_claim(run, finding, rank, id, UINT64_MAX);
        gt_claim(run, finding, rank, path->parent, call_ns);
        *sum = (struct copies){ sum->calls + rows[id].calls, sum->bytes + rows[id].bytes_sent,
                                sum->ns + rows[id].elapsed_ns + call_ns };
    }
    gt_map_release(&weights);
}

/* What a finding about copies says of them. */
struct evidence {
    struct copies all;
    uint64_t calls; /* these two are a rank's, of those that have any */
    uint64_t bytes;
    const struct gt_rank *rank;
    size_t path;
    const char *at;
};

/* Returns false, with the claims given back, if they are too small to matter. */
static bool claim_copies(struct gt_run *run, struct gt_finding *finding, copy_filter *is_wanted,
                         struct evidence *evidence)
{
    uint64_t ranks = 0;
    *evidence = (struct evidence){ 0 };
    GT_EACH (rank, &run->ranks) {
        uint64_t before = evidence->all.calls;
        claim_rank(run, finding, rank, is_wanted, &evidence->all);
        ranks += evidence->all.calls > before;
    }
    if (!ranks || !gt_matters(run, gt_claimed(run, finding))) {
        gt_drop_finding(run, finding);
        return false;
    }
    const struct gt_blame *costliest = gt_place_at_costliest(run, finding);
    evidence->calls = evidence->all.calls / ranks;
    evidence->bytes = evidence->all.bytes / ranks;
    evidence->rank = &run->ranks.items[costliest->rank];
    evidence->path = costliest->path;
    evidence->at = gt_at(run, evidence->rank, evidence->path);
    return true;
}

static const char *directive(const struct evidence *evidence, const char *name)
{
    return gt_directive(evidence->rank, evidence->path, name);
}

static const char *keep_on_device(const struct evidence *evidence, const char *what)
{
    const char *region = directive(evidence, "data");
    return region ? gt_stringf("Keep %s on the device: put %s around the loop that uses it.", what,
                               region)
                  : gt_stringf(
                        "Keep %s on the device, and copy only what has changed or the host needs.",
                        what);
}

static bool is_repeated(const struct gt_rank *rank, const struct gt_path *path,
                        const struct gt_path_totals *row)
{
    (void)rank;
    return is_own_copy(path) && (path->detail & GT_WORK_REPEATED) && row->calls >= REPEATS;
}

void gt_find_repeated_transfer(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct evidence evidence;
    if (!claim_copies(run, &finding, is_repeated, &evidence))
        return;
    finding.text = gt_stringf("%s of %s%s appear to send the GPU the same data again.",
                              gt_counted(evidence.calls, "upload"),
                              gt_size(evidence.all.bytes / evidence.all.calls), evidence.at);
    const char *region = directive(&evidence, "data");
    finding.advice = region ? gt_stringf("Upload it once: put %s around the loop.", region)
                            : "Upload it once, before the loop, and keep it on the device.";
    gt_add_finding(run, &finding);
}

static bool is_staged(const struct gt_rank *rank, const struct gt_path *path,
                      const struct gt_path_totals *row)
{
    (void)rank;
    return is_own_copy(path) && (path->detail & GT_WORK_STAGED) && row->calls >= REPEATS;
}

static bool is_staged_by_mpi(const struct gt_rank *rank, const struct gt_path *path,
                             const struct gt_path_totals *row)
{
    (void)row;
    return (path->detail & GT_WORK_OF_MPI) && crosses_link(rank, path) &&
           gt_path_of(rank, gt_path_of(rank, path->parent)->parent)->kind == GT_PATH_MPI_CALL;
}

static const char *staging_advice(const struct evidence *evidence)
{
    static const char *const support[] = {
        [GT_UNKNOWN] = "If this MPI has CUDA support, give",
        [GT_NO] = "This MPI has no CUDA support. Load one that has, and give",
        [GT_YES] = "This MPI has CUDA support: give"
    };
    const char *clause = directive(evidence, gt_offload_of(evidence->rank) == GT_OFFLOAD_OPENACC
                                                 ? "host_data use_device"
                                                 : "data use_device_addr");
    return gt_stringf("%s it the device buffers%s.",
                      support[evidence->rank->data.cuda.mpi_support % GT_COUNT(support)],
                      clause ? gt_stringf(", with %s", clause) : "");
}

void gt_find_host_staging(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct evidence evidence;
    if (claim_copies(run, &finding, is_staged, &evidence)) {
        finding.text = gt_stringf(
            "Messages go through the host: %s copies carry %s between the GPU and MPI%s.",
            gt_grouped(evidence.calls), gt_size(evidence.bytes), evidence.at);
        finding.advice = staging_advice(&evidence);
        gt_add_finding(run, &finding);
    }
    if (claim_copies(run, &finding, is_staged_by_mpi, &evidence)) {
        finding.text =
            gt_stringf("MPI takes device buffers, but copies %s of them through the host%s.",
                       gt_size(evidence.bytes), evidence.at);
        finding.advice =
            "Turn on its CUDA IPC and GPUDirect RDMA, and let each rank see all GPUs of its node.";
        gt_add_finding(run, &finding);
    }
}

static bool is_small(const struct gt_rank *rank, const struct gt_path *path,
                     const struct gt_path_totals *row)
{
    (void)rank;
    (void)row;
    return is_own_copy(path) && (path->detail & GT_WORK_SMALL);
}

void gt_find_small_transfers(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct evidence evidence;
    if (!claim_copies(run, &finding, is_small, &evidence))
        return;
    /* A cost that only tracing lifts over the threshold is not the program's. */
    uint64_t tracing_ns = evidence.all.calls * GT_GPU_OPERATION_NS / run->ranks.count;
    if (evidence.calls < MANY_COPIES ||
        !gt_matters(run, gt_excess(gt_claimed(run, &finding), tracing_ns))) {
        gt_drop_finding(run, &finding);
        return;
    }
    finding.text =
        gt_stringf("%s copies of %s take %s each, nearly all of it latency%s.%s",
                   gt_grouped(evidence.calls), gt_size(evidence.all.bytes / evidence.all.calls),
                   gt_duration(evidence.all.ns / evidence.all.calls), evidence.at,
                   gt_tracing_share(run, &finding, tracing_ns));
    const char *region = directive(&evidence, "data");
    finding.advice =
        region ? gt_stringf(
                     "Keep scalars and reductions on the device with %s, and update them together.",
                     region)
               : "Keep scalars on the device, or copy several at once and less often.";
    gt_add_finding(run, &finding);
}

static bool is_pageable(const struct gt_rank *rank, const struct gt_path *path,
                        const struct gt_path_totals *row)
{
    return is_own_copy(path) && crosses_link(rank, path) &&
           (path->detail & (GT_WORK_PAGEABLE | GT_WORK_SMALL)) == GT_WORK_PAGEABLE &&
           row->bytes_sent;
}

static const char *way_to_pin(const struct evidence *evidence)
{
    if (gt_offload_of(evidence->rank) != GT_OFFLOAD_CUDA)
        return "Pin the arrays (NVHPC: -gpu=pinned)";
    return gt_language_at(evidence->rank, evidence->path) == GT_LANGUAGE_PYTHON
               ? "Pin the arrays (pin_memory, cupyx.empty_pinned)"
               : "Pin the buffers with cudaMallocHost or cudaHostRegister";
}

static uint64_t kernel_ns(const struct gt_run *run)
{
    return run->times.state_ns[GT_GPU_COMPUTE] / run->ranks.count;
}

void gt_find_pageable_transfer(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct evidence evidence;
    if (!claim_copies(run, &finding, is_pageable, &evidence))
        return;
    double bytes_per_ns = (double)evidence.all.bytes / (double)gt_max(evidence.all.ns, 1);
    if (bytes_per_ns >= link_bytes_per_ns) {
        gt_drop_finding(run, &finding);
        return;
    }
    finding.text =
        gt_stringf("Copies of %s from or to pageable memory run at %s/s%s.",
                   gt_size(evidence.bytes), gt_size((uint64_t)(bytes_per_ns * 1e9)), evidence.at);
    finding.advice = gt_stringf("%s.", way_to_pin(&evidence));
    /* Pinning wins a factor of a few, which would leave these the greater part. */
    if (gt_claimed(run, &finding) > 5 * kernel_ns(run)) {
        finding.text =
            gt_stringf("%s The kernels take only %s.", finding.text, gt_duration(kernel_ns(run)));
        finding.advice = gt_stringf("%s %s", keep_on_device(&evidence, "the data"), finding.advice);
    }
    gt_add_finding(run, &finding);
}

static bool is_any(const struct gt_rank *rank, const struct gt_path *path,
                   const struct gt_path_totals *row)
{
    (void)rank;
    (void)row;
    return is_own_copy(path);
}

void gt_find_transfer_bound(struct gt_run *run)
{
    struct gt_finding finding = { 0 };
    struct evidence evidence;
    if (!claim_copies(run, &finding, is_any, &evidence))
        return;
    if (gt_claimed(run, &finding) <= kernel_ns(run)) {
        gt_drop_finding(run, &finding);
        return;
    }
    finding.text =
        gt_stringf("Copying %s%s takes longer than the kernels that use it, which run for %s.",
                   gt_size(evidence.bytes), evidence.at, gt_duration(kernel_ns(run)));
    finding.advice = keep_on_device(&evidence, "the data");
    gt_add_finding(run, &finding);
}
