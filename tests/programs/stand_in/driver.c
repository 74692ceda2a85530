/* Built as libcuda.so.1. It holds CUPTI's functions too, and cupti.c only gives them a name. */
#include "stand_in.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(readability-*,misc-unused-parameters,bugprone-easily-swappable-parameters): NVIDIA's
 * declarations. */

enum {
    SLOT_BYTES = 512,
    MAX_QUEUED = 4096,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t queue[MAX_QUEUED][SLOT_BYTES];
static size_t queued;
static _Atomic size_t dropped;
static int device_count;
static int current_device;
static uint32_t next_correlation;
static CUpti_CallbackFunc subscriber;
static CUpti_TimestampCallbackFunc read_clock;
static CUpti_BuffersCallbackRequestFunc ask_for_buffer;
static CUpti_BuffersCallbackCompleteFunc deliver_buffer;

static CUcontext current_context(void)
{
    return (CUcontext)(uintptr_t)(current_device + 1);
}

static void announce(CUpti_CallbackId id)
{
    if (subscriber)
        subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, id,
                   &(CUpti_ResourceData){ .context = current_context() });
}

void stand_in_start(int visible_devices, uint32_t first_correlation)
{
    const char *tool = getenv("CUDA_INJECTION64_PATH");
    void *library = tool ? dlopen(tool, RTLD_NOW) : NULL;
    device_count = visible_devices;
    next_correlation = first_correlation;
    if (library)
        ((int (*)(void))dlsym(library, "InitializeInjection"))();
    /* The real driver announces nothing when it finds no GPU. */
    if (visible_devices)
        announce(CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
}

void stand_in_select(int device)
{
    current_device = device;
}

void stand_in_destroy_context(void)
{
    announce(CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

uint32_t stand_in_call(CUpti_CallbackId id, const void *parameters, const char *kernel,
                       CUresult result)
{
    CUpti_CallbackData data = { .functionParams = parameters,
                                .functionReturnValue = &result,
                                .symbolName = kernel,
                                .context = current_context(),
                                .contextUid = (uint32_t)current_device + 1,
                                .correlationId = next_correlation++ };
    for (data.callbackSite = CUPTI_API_ENTER; subscriber && data.callbackSite <= CUPTI_API_EXIT;
         data.callbackSite++)
        subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
    return data.correlationId;
}

static void deliver_queue(void)
{
    for (size_t done = 0; done < queued;) {
        uint8_t *buffer;
        size_t size;
        size_t most;
        ask_for_buffer(&buffer, &size, &most);
        size_t count = queued - done < size / SLOT_BYTES ? queued - done : size / SLOT_BYTES;
        memcpy(buffer, queue[done], count * SLOT_BYTES);
        deliver_buffer(NULL, 0, buffer, size, count * SLOT_BYTES);
        done += count;
    }
    queued = 0;
}

void stand_in_record(const void *record, size_t size)
{
    pthread_mutex_lock(&lock);
    if (queued == MAX_QUEUED)
        deliver_queue();
    if (size > SLOT_BYTES)
        abort();
    memset(queue[queued], 0, SLOT_BYTES);
    memcpy(queue[queued++], record, size);
    pthread_mutex_unlock(&lock);
}

void stand_in_drop(size_t records)
{
    dropped += records;
}

uint64_t stand_in_now(void)
{
    return read_clock ? read_clock() : 0;
}

uint32_t stand_in_api_version(void)
{
    const char *version = getenv("STAND_IN_API");
    return version ? (uint32_t)strtoul(version, NULL, 10) : 22;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    deliver_queue();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + SLOT_BYTES : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t stream, size_t *count)
{
    *count = dropped;
    dropped -= *count;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc ask,
                                           CUpti_BuffersCallbackCompleteFunc deliver)
{
    ask_for_buffer = ask;
    deliver_buffer = deliver;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock)
{
    read_clock = clock;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data)
{
    if (subscriber)
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle)
{
    subscriber = NULL;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char **name)
{
#define NAMED(call) [CUPTI_DRIVER_TRACE_CBID_##call] = #call
    static const char *const names[] = { NAMED(cuInit),           NAMED(cuLaunchKernel),
                                         NAMED(cuCtxSynchronize), NAMED(cuMemcpyHtoD_v2),
                                         NAMED(cuMemAlloc_v2),    NAMED(cuMemAllocManaged),
                                         NAMED(cuStreamQuery),    NAMED(cuGraphLaunch) };
    *name = domain == CUPTI_CB_DOMAIN_DRIVER_API && id < sizeof names / sizeof *names ? names[id]
                                                                                      : NULL;
    return *name ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

#define SUCCEEDS(declaration, ...)                                                                 \
    declaration                                                                                    \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return 0;                                                                                  \
    }

SUCCEEDS(CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind))
SUCCEEDS(CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind))
SUCCEEDS(CUptiResult cuptiActivityConfigureUnifiedMemoryCounter(
    CUpti_ActivityUnifiedMemoryCounterConfig *config, uint32_t count))
SUCCEEDS(CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                         CUpti_CallbackDomain domain, CUpti_CallbackId id))
SUCCEEDS(CUptiResult cuptiGetContextId(CUcontext context, uint32_t *id),
         *id = (uint32_t)(uintptr_t)context)
SUCCEEDS(CUptiResult cuptiGetResultString(CUptiResult result, const char **text),
         *text = "an error")
SUCCEEDS(CUresult cuInit(unsigned flags), device_count = 2)
SUCCEEDS(CUresult cuCtxGetDevice(CUdevice *device), *device = current_device)
SUCCEEDS(CUresult cuDeviceGetCount(int *count), *count = device_count)
SUCCEEDS(CUresult cuDeviceGetName(char *name, int size, CUdevice device),
         (void)snprintf(name, size, "Made-up GPU"))
SUCCEEDS(CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device),
         memset(uuid, 0x11 * (device + 1), sizeof *uuid))
SUCCEEDS(CUresult cuDeviceTotalMem_v2(size_t *bytes, CUdevice device), *bytes = 1 << 30)
SUCCEEDS(CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute name, CUdevice device),
         *value = name == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0 : 8)
SUCCEEDS(CUresult cuDriverGetVersion(int *version), *version = 12040)
SUCCEEDS(CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *names, void **values,
                                         CUdeviceptr address))
SUCCEEDS(CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status))

/* NOLINTEND(readability-*,misc-unused-parameters,bugprone-easily-swappable-parameters) */
