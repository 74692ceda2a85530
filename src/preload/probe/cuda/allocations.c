#include "preload/probe/cuda/allocations.h"

#include "common/base/clock.h"
#include "preload/record/facts.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_HOLDINGS = 1024
};

struct holding {
    uint32_t context;
    uint32_t device;
    uint64_t bytes;
    uint64_t end_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static GT_VEC(struct holding) holdings;

static _Atomic uint32_t frees = 1;
static _Atomic uint32_t frees_at_last_allocation[GT_MAX_ROWS];

static struct holding *holding_of(uint32_t context)
{
    GT_EACH (holding, &holdings)
        if (holding->context == context)
            return holding;
    if (holdings.count == MAX_HOLDINGS ||
        !gt_vec_add(&holdings, ((struct holding){ .context = context, .end_ns = UINT64_MAX })))
        return NULL;
    return &holdings.items[holdings.count - 1];
}

/* Records come late, so a context's end takes effect only when they have caught up with it. */
static uint64_t bytes_in_use(uint32_t device, uint64_t time)
{
    uint64_t bytes = 0;
    size_t kept = 0;
    GT_EACH (holding, &holdings) {
        if (holding->end_ns <= time)
            continue;
        bytes += holding->device == device ? holding->bytes : 0;
        holdings.items[kept++] = *holding;
    }
    holdings.count = kept;
    return bytes;
}

void gt_note_allocation(const CUpti_ActivityMemory2 *record)
{
    if (record->memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE)
        return;
    pthread_mutex_lock(&lock);
    /* Memory from a pool may belong to no context. */
    bool has_context = record->contextId && record->contextId != CUPTI_INVALID_CONTEXT_ID;
    struct holding *holding = holding_of(has_context ? record->contextId : ~record->deviceId);
    bool is_release = record->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE;
    if (holding) {
        holding->device = record->deviceId;
        holding->bytes =
            is_release ? gt_excess(holding->bytes, record->bytes) : holding->bytes + record->bytes;
    }
    uint64_t bytes = bytes_in_use(record->deviceId, record->timestamp);
    pthread_mutex_unlock(&lock);
    struct gt_device *device = gt_facts_device(gt_facts_lock(), record->deviceId);
    if (device)
        device->peak_bytes = gt_max(device->peak_bytes, bytes);
    gt_facts_unlock();
}

void gt_note_context_end(CUcontext context)
{
    uint32_t id;
    if (gt_cupti.cuptiGetContextId(context, &id) != CUPTI_SUCCESS)
        return;
    pthread_mutex_lock(&lock);
    struct holding *holding = holding_of(id);
    if (holding)
        holding->end_ns = gt_clock_ns(GT_CLOCK);
    pthread_mutex_unlock(&lock);
}

void gt_note_free(void)
{
    frees++;
}

bool gt_is_reallocation(uint32_t path)
{
    uint32_t now = frees;
    uint32_t before = atomic_exchange(&frees_at_last_allocation[path], now);
    return before && before != now;
}
