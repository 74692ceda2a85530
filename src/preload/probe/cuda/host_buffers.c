#include "preload/probe/cuda/host_buffers.h"

#include "common/base/hash.h"
#include "common/format/snapshot.h"
#include "preload/probe/mpi/buffers.h"

#include <sys/uio.h>
#include <unistd.h>

enum {
    LARGE_UPLOAD = 256 * 1024,
    SPANS = 16,
    SPAN_BYTES = 32,
    FINGERPRINTS = 1 << 12,
    RECENT = 32,
};

/* The host's side of a copy: rows of width bytes, pitch apart. */
struct host_side {
    uintptr_t start;
    size_t width;
    size_t rows;
    size_t pitch;
    bool is_upload;
};

/* Threads share these with no lock. A race loses or mislabels one copy. */
static _Atomic uint64_t fingerprints[FINGERPRINTS];
static struct {
    _Atomic uintptr_t start, end;
    _Atomic uint32_t path;
} downloads[RECENT];
static _Atomic uintptr_t arrivals[RECENT];
static _Atomic uint32_t download_count, arrival_count;
/* That a download feeds MPI is known only afterwards, so it is remembered of the place. */
static _Atomic bool is_staging[GT_MAX_ROWS];

#define GET(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define SET(variable, value) atomic_store_explicit(&(variable), value, memory_order_relaxed)

static enum gt_memory memory_at(uintptr_t address)
{
    CUpointer_attribute asked[] = { CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                    CU_POINTER_ATTRIBUTE_IS_MANAGED };
    unsigned type = 0;
    unsigned is_managed = 0;
    gt_cupti.cuPointerGetAttributes(GT_COUNT(asked), asked, (void *[]){ &type, &is_managed },
                                    address);
    return is_managed                     ? GT_MANAGED_MEMORY
           : type == CU_MEMORYTYPE_DEVICE ? GT_DEVICE_MEMORY
                                          : GT_HOST_MEMORY;
}

static enum gt_memory on_mpi_buffer(uintptr_t address, enum gt_buffer_use use)
{
    enum gt_memory memory = memory_at(address);
    if (memory == GT_HOST_MEMORY && use == GT_BUFFER_RECEIVES)
        SET(arrivals[arrival_count++ % RECENT], address);
    if (memory == GT_HOST_MEMORY && use == GT_BUFFER_SENDS)
        for (size_t i = 0; i < RECENT; i++)
            if (address >= GET(downloads[i].start) && address < GET(downloads[i].end))
                SET(is_staging[GET(downloads[i].path)], true);
    return memory;
}

void gt_watch_mpi_buffers(void)
{
    gt_on_mpi_buffer = on_mpi_buffer;
}

/* The kernel reads for us, so a wrong pointer is CUDA's to refuse and never a fault of ours. */
static bool was_uploaded_before(const struct host_side *host, uint64_t route)
{
    size_t bytes = host->width * host->rows;
    if (bytes < LARGE_UPLOAD || host->width < SPAN_BYTES ||
        memory_at(host->start) != GT_HOST_MEMORY)
        return false;
    uint8_t sample[SPANS * SPAN_BYTES];
    struct iovec spans[SPANS];
    for (size_t i = 0; i < SPANS; i++) {
        /* Evenly spaced spans could all fall on a grid's boundary, which never changes. */
        size_t share = bytes / (SPANS - 2);
        size_t offset = i == 0           ? 0
                        : i == SPANS - 1 ? bytes - 1
                                         : (i - 1) * share + gt_hash_pair(i, bytes) % share;
        size_t column = gt_min(offset % host->width, host->width - SPAN_BYTES);
        spans[i] =
            (struct iovec){ (void *)(host->start + offset / host->width * host->pitch + column),
                            SPAN_BYTES };
    }
    if (process_vm_readv(getpid(), &(struct iovec){ sample, sizeof sample }, 1, spans, SPANS, 0) !=
        sizeof sample)
        return false;
    /* Not by address: NVHPC's runtime sends everything through one staging buffer. */
    uint64_t fingerprint = gt_hash_bytes(sample, sizeof sample, gt_hash_pair(route, bytes));
    return atomic_exchange(&fingerprints[fingerprint % FINGERPRINTS], fingerprint) == fingerprint;
}

static bool find_host_side(enum gt_copy_form form, const void *parameters, struct host_side *host)
{
    const cuMemcpy_params *linear = parameters;
    if (form == GT_COPY_ROWS) {
        const CUDA_MEMCPY2D *copy = ((const cuMemcpy2D_v2_params *)parameters)->pCopy;
        if (!copy || (copy->srcMemoryType == CU_MEMORYTYPE_HOST) ==
                         (copy->dstMemoryType == CU_MEMORYTYPE_HOST))
            return false;
        bool is_upload = copy->srcMemoryType == CU_MEMORYTYPE_HOST;
        uintptr_t start =
            is_upload ? (uintptr_t)copy->srcHost + copy->srcY * copy->srcPitch + copy->srcXInBytes
                      : (uintptr_t)copy->dstHost + copy->dstY * copy->dstPitch + copy->dstXInBytes;
        *host = (struct host_side){ start, copy->WidthInBytes, copy->Height,
                                    is_upload ? copy->srcPitch : copy->dstPitch, is_upload };
        return copy->Height > 0;
    }
    if (form == GT_COPY_EITHER_WAY) {
        bool from_host = memory_at(linear->src) == GT_HOST_MEMORY;
        if (from_host == (memory_at(linear->dst) == GT_HOST_MEMORY))
            return false;
        form = from_host ? GT_COPY_UP : GT_COPY_DOWN;
    }
    *host = (struct host_side){ form == GT_COPY_UP ? linear->src : linear->dst, linear->ByteCount,
                                1, 0, form == GT_COPY_UP };
    return true;
}

static void look_for_staging(const struct host_side *host, uint32_t path)
{
    uintptr_t end = host->start + (host->rows - 1) * host->pitch + host->width;
    if (!host->is_upload) {
        size_t slot = download_count++ % RECENT;
        SET(downloads[slot].start, host->start);
        SET(downloads[slot].end, end);
        SET(downloads[slot].path, path);
        return;
    }
    for (size_t i = 0; i < RECENT; i++)
        if (GET(arrivals[i]) >= host->start && GET(arrivals[i]) < end)
            SET(is_staging[path], true);
}

uint32_t gt_inspect_copy(enum gt_copy_form form, const CUpti_CallbackData *call, uint32_t path)
{
    struct host_side host;
    if (form == GT_COPY_UNREAD || !find_host_side(form, call->functionParams, &host))
        return 0;
    look_for_staging(&host, path);
    /* A halo that happens not to change is still a halo. */
    if (GET(is_staging[path]))
        return GT_WORK_STAGED;
    return host.is_upload && was_uploaded_before(&host, (uint64_t)call->contextUid << 32 | path)
               ? GT_WORK_REPEATED
               : 0;
}
