/*
 * The least that a tracer can do for exact device times: take CUPTI's records of kernels and
 * copies, and drop them. Named in CUDA_INJECTION64_PATH, it prints at exit how many it got.
 */
#include <cupti.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUFFER_BYTES = 4 << 20
};

/* CUPTI hands buffers back on a thread of its own. */
static atomic_ulong kernels, copies;

static void check(CUptiResult result, const char *action)
{
    const char *why = "unknown error";

    if (result == CUPTI_SUCCESS)
        return;
    cuptiGetResultString(result, &why);
    (void)fprintf(stderr, "bare CUPTI: cannot %s: %s\n", action, why);
    _Exit(EXIT_FAILURE);
}

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *size, size_t *max_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *max_records = 0; /* as many as fit */
}

static void CUPTIAPI count_records(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                   size_t used)
{
    CUpti_Activity *record = NULL;

    (void)context;
    (void)stream;
    (void)size;
    while (cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS) {
        if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            kernels++;
        else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY)
            copies++;
    }
    free(buffer);
}

static void print_counts(void)
{
    check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush");
    (void)fprintf(stderr, "recorded_kernels %lu\nrecorded_copies %lu\n", atomic_load(&kernels),
                  atomic_load(&copies));
}

/* The driver calls this as it starts. Returns 1 for success. */
int InitializeInjection(void)
{
    check(cuptiActivityRegisterCallbacks(lend_buffer, count_records), "register for buffers");
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "record kernels");
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY), "record copies");
    return atexit(print_counts) == 0;
}
