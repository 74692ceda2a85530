/*
 * The least that a tracer can do for exact device times: take CUPTI's records of kernels and
 * copies, and drop them. Named in CUDA_INJECTION64_PATH, it appends at exit how many it got to the
 * file BARE_CUPTI_COUNTS. With BARE_CUPTI_CALLBACKS set, CUPTI also calls an empty function around
 * each launch, copy and synchronisation, which a tracer needs for host times and errors.
 */
#include <cupti.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 4 << 20,
    MAX_CALLBACK_ID = 2048,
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

static void save_counts(void)
{
    check(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), "flush");
    const char *name = getenv("BARE_CUPTI_COUNTS");
    FILE *file = name ? fopen(name, "a") : NULL;
    if (!file)
        return;
    (void)fprintf(file, "%lu %lu\n", atomic_load(&kernels), atomic_load(&copies));
    (void)fclose(file);
}

static void CUPTIAPI ignore_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *call)
{
    (void)unused;
    (void)domain;
    (void)id;
    (void)call;
}

static void listen_to(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain)
{
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name &&
            (strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Synchronize")))
            cuptiEnableCallback(1, subscriber, domain, id);
    }
}

/* The driver calls this as it starts. Returns 1 for success. */
int InitializeInjection(void)
{
    check(cuptiActivityRegisterCallbacks(lend_buffer, count_records), "register for buffers");
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "record kernels");
    check(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY), "record copies");
    if (getenv("BARE_CUPTI_CALLBACKS")) {
        CUpti_SubscriberHandle subscriber;
        check(cuptiSubscribe(&subscriber, ignore_call, NULL), "subscribe");
        listen_to(subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
        listen_to(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    }
    return atexit(save_counts) == 0;
}
