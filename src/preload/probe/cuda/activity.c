#include "preload/probe/cuda/activity.h"

#include "preload/probe/cuda/callbacks.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"
#include "preload/record/recorder.h"

#include <pthread.h>

enum {
    /* Small, because CUPTI withholds a whole buffer while any work in it is unfinished. */
    BUFFER_BYTES = 256 * 1024,
    MAX_DEVICES = 64,
};

/* Taken by whoever delivers records: CUPTI's thread, or one that flushes. */
static pthread_mutex_t delivery_lock = PTHREAD_MUTEX_INITIALIZER;
static struct gt_map work_paths;
static uint64_t bytes_in_use[MAX_DEVICES];

/* Keeps the fold thread out of CUPTI once CUDA may be shutting down. */
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;

static uint64_t CUPTIAPI read_clock(void)
{
    return gt_clock_ns(GT_CLOCK);
}

static uint32_t work_path(enum gt_path_kind kind, const char *name)
{
    uint64_t key = gt_hash_text(name, kind);
    uint32_t path = (uint32_t)gt_map_get(&work_paths, key);
    if (!path) {
        path = gt_intern_leaf(gt_work_path(kind, name));
        if (gt_path(path)->name)
            gt_map_set(&work_paths, key, path);
    }
    return path;
}

static const char *copy_kind(uint8_t kind)
{
    /* An array is device memory. */
    static const char *const names[] = {
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOD] = "HtoD", [CUPTI_ACTIVITY_MEMCPY_KIND_HTOA] = "HtoD",
        [CUPTI_ACTIVITY_MEMCPY_KIND_DTOH] = "DtoH", [CUPTI_ACTIVITY_MEMCPY_KIND_ATOH] = "DtoH",
        [CUPTI_ACTIVITY_MEMCPY_KIND_HTOH] = "HtoH", [CUPTI_ACTIVITY_MEMCPY_KIND_PTOP] = "PtoP",
    };
    return kind < GT_COUNT(names) && names[kind] ? names[kind] : "DtoD";
}

static void add_work(struct gt_event work)
{
    /* Work with no usable times is still counted, and closes its launch. */
    if (work.start == 0 || work.end < work.start) {
        work.start = work.end = 0;
        gt_facts_lock()->process.gpu_untimed_records++;
        gt_facts_unlock();
    }
    gt_lane_append(&gt_gpu_lane, work);
}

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

static void note_allocation(const CUpti_ActivityMemory2 *record)
{
    if (record->memoryKind != CUPTI_ACTIVITY_MEMORY_KIND_DEVICE || record->deviceId >= MAX_DEVICES)
        return;
    uint64_t *in_use = &bytes_in_use[record->deviceId];
    if (record->memoryOperationType == CUPTI_ACTIVITY_MEMORY_OPERATION_TYPE_RELEASE) {
        *in_use = gt_excess(*in_use, record->bytes);
        return;
    }
    *in_use += record->bytes;
    struct gt_device *device = gt_facts_device(gt_facts_lock(), record->deviceId);
    if (device)
        device->peak_bytes = gt_max(device->peak_bytes, *in_use);
    gt_facts_unlock();
}

static void read_record(const CUpti_Activity *record)
{
    const CUpti_ActivityKernel4 *kernel = (const void *)record;
    const CUpti_ActivityMemcpy3 *copy = (const void *)record;
    const CUpti_ActivityMemcpyPtoP2 *peer_copy = (const void *)record;
    const CUpti_ActivityMemset2 *fill = (const void *)record;
    switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        add_work(WORK(kernel, work_path(GT_PATH_KERNEL, kernel->name ? kernel->name : ""), 0));
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
        add_work(WORK(copy, work_path(GT_PATH_COPY, copy_kind(copy->copyKind)), copy->bytes));
        break;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
        add_work(WORK(peer_copy, work_path(GT_PATH_COPY, "PtoP"), peer_copy->bytes));
        break;
    case CUPTI_ACTIVITY_KIND_MEMSET:
        add_work(WORK(fill, work_path(GT_PATH_MEMSET, "memset"), fill->bytes));
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        note_allocation((const void *)record);
        break;
    default:
        break;
    }
}

static void add_flush(uint16_t flags)
{
    uint64_t now = read_clock();
    gt_lane_append(&gt_gpu_lane,
                   (struct gt_event){
                       .kind = GT_EVENT_FLUSH, .start = now, .end = now, .details.flags = flags });
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = calloc(1, BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0;
}

static void count_dropped(CUcontext context, uint32_t stream)
{
    size_t dropped = 0;
    gt_cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
    gt_facts_lock()->process.gpu_dropped_records += dropped;
    gt_facts_unlock();
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    if (gt_is_recording()) {
        CUpti_Activity *record = NULL;
        pthread_mutex_lock(&delivery_lock);
        while (gt_cupti.cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
            read_record(record);
        add_flush(GT_PARTIAL);
        pthread_mutex_unlock(&delivery_lock);
        count_dropped(context, stream);
    }
    free(buffer);
}

static void flush(bool is_last)
{
    if (!gt_is_recording())
        return;
    pthread_mutex_lock(&flush_lock);
    if (!has_ended) {
        /* A forced flush also gives up work that is still running, so it is kept for the end. */
        gt_cupti.cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
        pthread_mutex_lock(&delivery_lock);
        add_flush(0);
        pthread_mutex_unlock(&delivery_lock);
    }
    has_ended |= is_last;
    pthread_mutex_unlock(&flush_lock);
}

static void flush_on_tick(void)
{
    flush(false);
}

static void flush_at_exit(void)
{
    flush(true);
}

bool gt_cuda_activity_start(struct gt_error *error)
{
    /* CONCURRENT_KERNEL, because KERNEL would make the GPU run one kernel at a time. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
        CUPTI_ACTIVITY_KIND_MEMORY2,
    };
    if (!gt_cupti_check(gt_cupti.cuptiActivityRegisterTimestampCallback(read_clock),
                        "take our clock", error) ||
        !gt_cupti_check(gt_cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer),
                        "take our buffers", error))
        return false;
    for (size_t i = 0; i < GT_COUNT(kinds); i++)
        if (!gt_cupti_check(gt_cupti.cuptiActivityEnable(kinds[i]), "record GPU work", error))
            return false;
    gt_recorder_on_tick(flush_on_tick);
    /* Registered after CUDA's own exit handler, so it runs before that. */
    return atexit(flush_at_exit) == 0 || gt_fail(error, "memory ran out");
}
