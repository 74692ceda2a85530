#include "preload/probe/cuda/managed.h"

#include "common/base/clock.h"
#include "preload/probe/cuda/work_paths.h"
#include "preload/record/facts.h"

#include <pthread.h>

#define COUNTER(name) CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_##name

enum {
    PREFETCHES = 1024,
};

struct prefetch {
    uintptr_t start;
    uintptr_t end;
    uint64_t time;
    uint32_t path;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct prefetch prefetches[PREFETCHES];
static size_t prefetch_count;
static _Atomic bool was_tried;

static CUptiResult enable_counters(void)
{
    static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
        COUNTER(BYTES_TRANSFER_HTOD), COUNTER(BYTES_TRANSFER_DTOH), COUNTER(BYTES_TRANSFER_DTOD),
        COUNTER(GPU_PAGE_FAULT), COUNTER(CPU_PAGE_FAULT_COUNT)
    };
    CUpti_ActivityUnifiedMemoryCounterConfig counters[GT_COUNT(kinds)];
    for (size_t i = 0; i < GT_COUNT(kinds); i++)
        counters[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
            .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
            .kind = kinds[i],
            .enable = true
        };
    CUptiResult result =
        gt_cupti.cuptiActivityConfigureUnifiedMemoryCounter(counters, GT_COUNT(counters));
    return result == CUPTI_SUCCESS
               ? gt_cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER)
               : result;
}

void gt_watch_managed_memory(struct gt_thread *thread)
{
    if (atomic_exchange(&was_tried, true))
        return;
    CUptiResult result = enable_counters();
    if (result == CUPTI_SUCCESS) {
        gt_lane_append(
            &thread->lane,
            (struct gt_event){ .kind = GT_EVENT_REMARK,
                               .start = gt_ticks(),
                               .details = { .tag = GT_REMARK_MANAGED_MEMORY, .count = 1 } });
        return;
    }
    const char *name = "an unknown error";
    gt_cupti.cuptiGetResultString(result, &name);
    gt_facts_lock()->cuda.migration_problem_text = gt_intern_text(name);
    gt_facts_unlock();
}

bool gt_is_watching_managed_memory(void)
{
    return was_tried;
}

void gt_note_prefetch(uintptr_t start, size_t bytes, uint32_t path)
{
    pthread_mutex_lock(&lock);
    prefetches[prefetch_count++ % PREFETCHES] =
        (struct prefetch){ start, start + bytes, gt_clock_ns(GT_CLOCK), path };
    pthread_mutex_unlock(&lock);
}

/* The record has no correlation id, so it goes to the last call before it that covers its pages. */
static uint32_t find_prefetch(const CUpti_ActivityUnifiedMemoryCounter2 *record)
{
    uint32_t path = 0;
    pthread_mutex_lock(&lock);
    for (size_t age = 1; !path && age <= gt_min(prefetch_count, PREFETCHES); age++) {
        const struct prefetch *prefetch = &prefetches[(prefetch_count - age) % PREFETCHES];
        if (prefetch->time <= record->end && record->address < prefetch->end &&
            record->address + record->value > prefetch->start)
            path = prefetch->path;
    }
    pthread_mutex_unlock(&lock);
    return path;
}

static struct gt_event migration(const CUpti_ActivityUnifiedMemoryCounter2 *record,
                                 const char *direction, uint32_t device)
{
    bool was_asked = record->flags == CUPTI_ACTIVITY_UNIFIED_MEMORY_MIGRATION_CAUSE_USER;
    return (struct gt_event){ .kind = GT_EVENT_WORK,
                              .start = record->start,
                              .end = record->end,
                              .path = gt_record_path(was_asked ? find_prefetch(record) : 0,
                                                     GT_PATH_COPY, direction, GT_WORK_MIGRATES),
                              .details = {
                                  .count = 1, .sent = record->value, .peer = (int32_t)device } };
}

static struct gt_event faults(enum gt_remark remark, uint64_t start, uint64_t end, uint64_t count)
{
    return (struct gt_event){ .kind = GT_EVENT_REMARK,
                              .start = start,
                              .end = gt_max(start, end),
                              .details = { .tag = (int32_t)remark, .count = (uint32_t)count } };
}

bool gt_read_managed_record(const CUpti_ActivityUnifiedMemoryCounter2 *record,
                            struct gt_event *event)
{
    switch (record->counterKind) {
    case COUNTER(BYTES_TRANSFER_HTOD):
        *event = migration(record, "HtoD", record->dstId);
        return true;
    case COUNTER(BYTES_TRANSFER_DTOH):
        *event = migration(record, "DtoH", record->srcId);
        return true;
    case COUNTER(BYTES_TRANSFER_DTOD):
        *event = migration(record, "PtoP", record->dstId);
        return true;
    case COUNTER(GPU_PAGE_FAULT):
        *event = faults(GT_REMARK_GPU_FAULTS, record->start, record->start ? record->end : 0,
                        record->value);
        return true;
    case COUNTER(CPU_PAGE_FAULT_COUNT):
        *event = faults(GT_REMARK_HOST_FAULTS, record->start, 0, 1);
        event->path = gt_intern_frames(0, &(uintptr_t){ record->value }, record->value != 0,
                                       GT_QUOTA_SAMPLE_FRAMES);
        return true;
    default:
        return false;
    }
}
