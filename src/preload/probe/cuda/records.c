#include "preload/probe/cuda/records.h"

#include "common/format/kernel_shape.h"
#include "preload/probe/cuda/allocations.h"
#include "preload/probe/cuda/managed.h"
#include "preload/probe/cuda/work_paths.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"

#define WORK(record, path_, bytes)                                                                 \
    ((struct gt_event){ .kind = GT_EVENT_WORK,                                                     \
                        .start = (record)->start,                                                  \
                        .end = (record)->end,                                                      \
                        .path = (path_),                                                           \
                        .serial = (record)->correlationId,                                         \
                        .details = { .count = 1,                                                   \
                                     .sent = (bytes),                                              \
                                     .group = (record)->streamId,                                  \
                                     .peer = (int32_t)(record)->deviceId } })

static void add(struct gt_event event)
{
    /* Work with no usable times is still counted, and closes its launch. */
    if (event.start == 0 || event.end < event.start) {
        event.start = event.end = 0;
        gt_facts_lock()->process.gpu_untimed_records++;
        gt_facts_unlock();
    }
    gt_lane_append(&gt_gpu_lane, event);
}

static void read_kernel(const CUpti_ActivityKernel4 *kernel)
{
    struct gt_event work =
        WORK(kernel, gt_record_path(0, GT_PATH_KERNEL, kernel->name ? kernel->name : "", 0), 0);
    gt_set_shape(
        &work.details,
        (struct gt_kernel_shape){
            { (uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ },
            { (uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ },
            kernel->registersPerThread,
            (uint64_t)kernel->staticSharedMemory + (uint64_t)kernel->dynamicSharedMemory });
    add(work);
}

static const char *direction(uint8_t kind)
{
    /* An array is device memory. */
    static const char *const names[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "HtoD", [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "HtoD",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "DtoH", [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "DtoH",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "HtoH", [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "PtoP",
    };
    return kind < GT_COUNT(names) && names[kind] ? names[kind] : "DtoD";
}

static uint32_t copy_path(const char *name, uint64_t bytes, bool is_pageable)
{
    return gt_record_path(0, GT_PATH_COPY, name,
                          (bytes < GT_SMALL_COPY ? GT_WORK_SMALL : 0) |
                              (is_pageable ? GT_WORK_PAGEABLE : 0));
}

/* From CUDA 12.8 on, one record may stand for several copies of a batch. */
static uint32_t copies_in(const void *record)
{
#if CUPTI_API_VERSION >= 26
    if (gt_cupti.api_version >= 26)
        return (uint32_t)gt_max(((const CUpti_ActivityMemcpy6 *)record)->copyCount, 1);
#endif
    (void)record;
    return 1;
}

static void read_copy(const CUpti_ActivityMemcpy3 *copy)
{
    bool is_pageable = copy->srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ||
                       copy->dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
    struct gt_event work =
        WORK(copy, copy_path(direction(copy->copyKind), copy->bytes, is_pageable), copy->bytes);
    work.details.count = copies_in(copy);
    add(work);
}

static void read_compilation(const CUpti_ActivityJit *jit)
{
    if (jit->jitOperationType == CUPTI_ACTIVITY_JIT_OPERATION_COMPILE)
        add((struct gt_event){ .kind = GT_EVENT_REMARK,
                               .start = jit->start,
                               .end = jit->end,
                               .details = { .tag = GT_REMARK_JIT, .count = 1 } });
}

void gt_read_record(const CUpti_Activity *record)
{
    const CUpti_ActivityMemcpyPtoP2 *peer_copy = (const void *)record;
    const CUpti_ActivityMemset2 *fill = (const void *)record;
    struct gt_event event;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        read_kernel((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        read_copy((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        add(WORK(peer_copy, copy_path("PtoP", peer_copy->bytes, false), peer_copy->bytes));
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add(WORK(fill, gt_record_path(0, GT_PATH_MEMSET, "memset", 0), fill->bytes));
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        gt_note_allocation((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_JIT:
        read_compilation((const void *)record);
        break;
    case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER:
        if (gt_read_managed_record((const void *)record, &event))
            add(event);
        break;
    default:
        break;
    }
}
