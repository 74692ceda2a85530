#include "preload/probe/cuda/activity.h"

#include "common/base/clock.h"
#include "preload/probe/cuda/managed.h"
#include "preload/probe/cuda/records.h"
#include "preload/record/calls.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"
#include "preload/record/recorder.h"

#include <pthread.h>

enum {
    /* Small, because CUPTI withholds a whole buffer while any work in it is unfinished. */
    BUFFER_BYTES = 256 * 1024,
};

/* CONCURRENT_KERNEL, because KERNEL would make the GPU run one kernel at a time. */
static const CUpti_ActivityKind kinds[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,           CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_MEMORY2,           CUPTI_ACTIVITY_KIND_JIT,
};

/* Taken by whoever delivers records: CUPTI's thread, or one that flushes. */
static pthread_mutex_t delivery_lock = PTHREAD_MUTEX_INITIALIZER;

/* Keeps the fold thread out of CUPTI once CUDA may be shutting down. */
static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_ended;

static uint64_t CUPTIAPI read_clock(void)
{
    return gt_clock_ns(GT_CLOCK);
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
            gt_read_record(record);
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

/* With managed memory this sleeps for some 20 ms, which is not the program's host time. */
static void flush_at_exit(void)
{
    static const struct gt_callee callee = { "cuptiActivityFlushAll", GT_PATH_CUDA_CALL, GT_STARTUP,
                                             GT_ROLE_NONE };
    struct gt_thread *thread = gt_current_thread;
    struct gt_event call = { .kind = GT_EVENT_CALL, .details.count = 1 };
    bool is_timed = thread && !thread->open_call && gt_is_watching_managed_memory();
    if (is_timed) {
        call.path = gt_path_of_call(thread, &callee, __builtin_frame_address(0));
        call.start = gt_call_open(thread, call.path, __builtin_frame_address(0));
    }
    flush(true);
    if (is_timed)
        gt_call_close(thread, &call, gt_ticks());
}

bool gt_cuda_activity_start(struct gt_error *error)
{
    if (!gt_cupti_check(gt_cupti.cuptiActivityRegisterTimestampCallback(read_clock),
                        "take our clock", error) ||
        !gt_cupti_check(gt_cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer),
                        "take our buffers", error))
        return false;
    for (size_t i = 0; i < GT_COUNT(kinds); i++) {
        if (!gt_cupti_check(gt_cupti.cuptiActivityEnable(kinds[i]), "record GPU work", error)) {
            gt_cuda_activity_stop();
            return false;
        }
    }
    gt_recorder_on_tick(flush_on_tick);
    /* Registered after CUDA's own exit handler, so it runs before that. */
    return atexit(flush_at_exit) == 0 || gt_fail(error, "memory ran out");
}

void gt_cuda_activity_stop(void)
{
    for (size_t i = 0; i < GT_COUNT(kinds); i++)
        gt_cupti.cuptiActivityDisable(kinds[i]);
    gt_cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
    flush(true);
}
