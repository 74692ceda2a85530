/* Which failed CUDA calls are the program's trouble, and what each error means. */
#include "report/analyse/gpu.h"

static const char find_access[] =
    "A kernel went wrong before this call; run it under compute-sanitizer.";
static const char rebuild[] = "Rebuild for this GPU, as with nvcc -arch=native or -gpu=ccnative.";
static const char check_launch[] =
    "Check the arguments, and for a launch the block size and shared memory.";

/* The runtime and the driver number their errors alike. */
static const struct meaning {
    uint64_t code;
    const char *name;
    const char *advice; /* NULL where healthy programs get it */
} meanings[] = {
    { 1, "invalid value", check_launch },
    { 2, "out of memory",
      "Use more GPUs or a smaller problem, and see what else holds this GPU's memory." },
    { 3, "not initialised", "Do not use CUDA in a child forked after its first use." },
    { 4, "shutting down", NULL },
    { 9, "invalid configuration", check_launch },
    { 12, "invalid pitch", check_launch },
    { 13, "invalid symbol", rebuild },
    { 21, "invalid copy direction", check_launch },
    { 35, "driver too old", "Update the driver, or build with an older CUDA." },
    { 46, "device busy", "The GPU admits one process; give each rank its own, or start MPS." },
    { 98, "invalid device function", rebuild },
    { 100, "no device", "Ask for a GPU, and check CUDA_VISIBLE_DEVICES." },
    { 101, "invalid device",
      "Choose the device by the rank on its node, modulo the number visible." },
    { 200, "invalid kernel image", rebuild },
    { 201, "invalid context", "Set the device in each thread before it uses CUDA." },
    { 209, "no kernel image for this GPU", rebuild },
    { 214, "uncorrectable memory error", "The GPU is faulty; tell the administrators." },
    { 218, "invalid PTX", rebuild },
    { 222, "PTX too new for the driver", rebuild },
    { 400, "invalid handle",
      "Use a stream or event only on its own device, and before it is destroyed." },
    { 500, "symbol not found", NULL },
    { 700, "illegal address", find_access },
    { 701, "launch out of resources", "Use smaller blocks, or fewer registers (-maxrregcount)." },
    { 702, "launch timeout", "Split the kernel, or use a GPU that drives no display." },
    { 704, "peer access already enabled", NULL },
    { 705, "peer access not enabled", NULL },
    { 710, "assertion in a kernel", find_access },
    { 712, "memory already registered", NULL },
    { 715, "illegal instruction", find_access },
    { 716, "misaligned address", find_access },
    { 719, "launch failure", find_access },
    { 720, "cooperative launch too large", "Launch no more blocks than can be resident at once." },
    { 801, "not supported", NULL },
    { 900, "not allowed during capture", "Move this call out of the graph's capture." },
    { 901, "capture invalidated", "Remove what failed earlier in the graph's capture." },
};

static const char probes[] =
    "cudaGetDeviceCount cudaDeviceCanAccessPeer cuDeviceCanAccessPeer cudaDeviceEnablePeerAccess "
    "cuCtxEnablePeerAccess cudaFuncGetAttributes cudaOccupancy* cudaHostGet* cuMemHostGet* "
    "cuMemGetAddressRange "
    "cuMemRetainAllocationHandle cudaDeviceGet*";
static const char probing_libraries[] =
    "libcublas* libcusparse* libcusolver* libcufft* libcudnn* libnccl* libnvshmem* "
    "libuc* libfabric* libmpi* libopen-* mca_*";

static struct meaning meaning_of(uint64_t code)
{
    for (size_t i = 0; i < GT_COUNT(meanings); i++)
        if (meanings[i].code == code)
            return meanings[i];
    return (struct meaning){ code, "see cudaError_t", "Check the result of each CUDA call." };
}

static bool is_made_by_library(const struct gt_rank *rank, const struct gt_path *call)
{
    for (const struct gt_path *frame = gt_path_of(rank, call->parent); frame->kind == GT_PATH_FRAME;
         frame = gt_path_of(rank, frame->parent)) {
        const char *file = gt_text_of(rank, rank->data.names.modules.items[frame->name].file_text);
        if (gt_matches(gt_base_name(file), probing_libraries))
            return true;
    }
    return false;
}

static bool is_trouble(const struct gt_rank *rank, const struct gt_remark_totals *row)
{
    const struct gt_path *call = gt_path_of(rank, row->path);
    if ((row->remark != GT_REMARK_DRIVER_ERROR && row->remark != GT_REMARK_RUNTIME_ERROR) ||
        !gt_is_call(call))
        return false;
    /* A library copes with most errors, but not with one that spoils the context. */
    const char *advice = meaning_of(row->code).advice;
    return advice && !gt_matches(gt_text_of(rank, call->name), probes) &&
           (advice == find_access || !is_made_by_library(rank, call));
}

static int earliest_first(const void *left, const void *right)
{
    return GT_COMPARE(((const struct gt_cuda_error *)left)->first_ns,
                      ((const struct gt_cuda_error *)right)->first_ns);
}

gt_cuda_errors gt_find_cuda_errors(const struct gt_run *run, const struct gt_rank *rank)
{
    gt_cuda_errors errors = { 0 };
    struct gt_map places = { 0 };
    GT_EACH (row, &rank->data.totals.remarks) {
        if (!is_trouble(rank, row) || !gt_is_selected(run, rank, row->path))
            continue;
        if (!gt_map_get(&places, row->code)) {
            struct meaning meaning = meaning_of(row->code);
            gt_vec_add(&errors, ((struct gt_cuda_error){ row->code, meaning.name, meaning.advice, 0,
                                                         row->path, row->first_ns }));
            gt_map_set(&places, row->code, errors.count);
        }
        struct gt_cuda_error *error = &errors.items[gt_map_get(&places, row->code) - 1];
        error->count += row->count;
        if (row->first_ns < error->first_ns) {
            error->first_ns = row->first_ns;
            error->path = row->path;
        }
    }
    gt_map_release(&places);
    gt_vec_sort(&errors, earliest_first);
    return errors;
}
