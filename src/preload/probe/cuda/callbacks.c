#include "preload/probe/cuda/callbacks.h"

#include "preload/probe/cuda/driver_calls.h"
#include "preload/record/calls.h"
#include "preload/record/facts.h"

#include <errno.h>
#include <string.h>

enum {
    MAX_CALLBACK_ID = 2048,
    MAX_LAUNCH_PATHS = 1 << 14,
};

/* The driver call that this thread is in. */
struct open_call {
    const struct gt_cuda_procedure *procedure;
    struct gt_event event;
    bool is_querying; /* we are calling the driver ourselves */
    uint32_t known_context;
};

static CUpti_SubscriberHandle subscriber;
static struct gt_cuda_procedure *procedures;
static _Atomic int captures;
static GT_THREAD_LOCAL struct open_call current;

struct gt_path gt_work_path(enum gt_path_kind kind, const char *name)
{
    struct gt_path path = { .kind = kind, .state = GT_GPU_COMPUTE, .name = gt_intern_text(name) };
    if (kind == GT_PATH_COPY)
        path.state = GT_TRANSFER;
    /* These kernels spin while they wait for their peers. A mangled name has a length in front. */
    else if (gt_matches(name + strspn(name, "_ZN0123456789"), "nccl* nvshmem*"))
        path.state = GT_COMMUNICATION;
    return path;
}

static const void *pointer_at(const void *parameters, int offset)
{
    return *(const void *const *)((const char *)parameters + offset);
}

static CUstream stream_of(const struct gt_cuda_procedure *procedure, const void *parameters)
{
    CUstream stream = NULL;
    if (procedure->stream >= 0) {
        stream = (CUstream)pointer_at(parameters, procedure->stream);
    } else if (procedure->stream == GT_STREAM_IN_CONFIG) {
        const CUlaunchConfig *config = pointer_at(parameters, 0);
        stream = config ? config->hStream : NULL;
    }
    return stream ? stream : procedure->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static uint32_t stream_key(const struct gt_thread *thread, const CUpti_CallbackData *data,
                           CUstream stream)
{
    uint64_t handle = (uintptr_t)stream;
    if (current.procedure->stream == GT_UNKNOWN_STREAM)
        handle = ~(uint64_t)data->correlationId;
    else if (stream == CU_STREAM_PER_THREAD)
        handle += (uint64_t)thread->system_id << 8;
    return (uint32_t)gt_hash_pair(handle, data->contextUid);
}

static bool is_captured(CUstream stream)
{
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    if (atomic_load_explicit(&captures, memory_order_relaxed) > 0 && stream != CU_STREAM_LEGACY) {
        current.is_querying = true;
        gt_cupti.is_capturing(stream, &status);
        current.is_querying = false;
    }
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

/* What a launch stands for until its record comes. A kernel that never ends is named by it. */
static uint32_t launch_path(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    static const enum gt_path_kind kinds[] = { [GT_CUDA_KERNEL] = GT_PATH_KERNEL,
                                               [GT_CUDA_GRAPH] = GT_PATH_KERNEL,
                                               [GT_CUDA_COPY] = GT_PATH_COPY,
                                               [GT_CUDA_MEMSET] = GT_PATH_MEMSET };
    enum gt_cuda_action action = current.procedure->action;
    const char *name = action == GT_CUDA_KERNEL  ? data->symbolName
                       : action == GT_CUDA_GRAPH ? "(graph)"
                                                 : NULL;
    uint64_t key = gt_hash_pair((uintptr_t)name, current.event.path);
    uint64_t known = gt_map_get(&thread->launch_paths, key);
    if (known)
        return (uint32_t)known;

    struct gt_path path = gt_work_path(kinds[action], name ? name : "");
    path.parent = current.event.path;
    if (current.event.details.flags & GT_NESTED) {
        path.state = GT_COMMUNICATION;
        path.detail = GT_WORK_OF_MPI;
    }
    if (thread->launch_paths.count >= MAX_LAUNCH_PATHS)
        gt_map_clear(&thread->launch_paths);
    uint32_t id = gt_intern_leaf(path);
    gt_map_set(&thread->launch_paths, key, id);
    return id;
}

static void record_launch(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    struct gt_event launch = { .kind = GT_EVENT_LAUNCH,
                               .start = current.event.start,
                               .path = launch_path(thread, data),
                               .serial = data->correlationId,
                               .details.group = current.event.details.group,
                               .details.peer = current.event.details.peer };
    if (current.procedure->action == GT_CUDA_GRAPH)
        launch.details.flags = GT_GRAPH;
    current.event.serial = launch.serial;
    gt_lane_append(&thread->lane, launch);
}

/* A call that MPI makes goes under the MPI call, whose time it is. */
static void open_call(struct gt_thread *thread, const struct gt_cuda_procedure *procedure,
                      const void *hook_frame)
{
    const struct gt_callee *callee = &procedure->callee;
    current.procedure = procedure;
    current.event = (struct gt_event){ .kind = GT_EVENT_CALL, .details.count = 1 };
    if (thread->open_call && gt_is_inside_call(thread, hook_frame)) {
        current.event.details.flags = GT_NESTED;
        current.event.path =
            gt_intern_leaf((struct gt_path){ thread->open_call, callee->kind, callee->state,
                                             gt_intern_text(callee->name), callee->role });
        current.event.start = gt_ticks();
    } else {
        current.event.path = gt_path_of_call(thread, callee, hook_frame);
        current.event.start = gt_call_open(thread, current.event.path, hook_frame);
    }
}

static void close_call(struct gt_thread *thread)
{
    current.event.end = gt_ticks();
    current.procedure = NULL;
    if (current.event.details.flags & GT_NESTED)
        gt_lane_append(&thread->lane, current.event);
    else
        gt_call_close(thread, &current.event, current.event.end);
}

static void enter(struct gt_thread *thread, const struct gt_cuda_procedure *procedure,
                  const CUpti_CallbackData *data, const void *hook_frame)
{
    open_call(thread, procedure, hook_frame);
    enum gt_role role = procedure->callee.role;
    if (role == GT_ROLE_NONE)
        return;
    struct gt_details *details = &current.event.details;
    CUstream stream = stream_of(procedure, data->functionParams);
    details->group = stream_key(thread, data, stream);
    details->peer = (int32_t)data->contextUid;
    if (role >= GT_ROLE_SYNC_EVENT)
        details->tag =
            (int32_t)gt_hash_pair((uintptr_t)pointer_at(data->functionParams, procedure->event), 0);
    if (role == GT_ROLE_LAUNCH && !is_captured(stream))
        record_launch(thread, data);
}

/* In nvidia-smi's spelling. Every rank may see its GPU as device 0, so this is what tells them
 * apart. */
static uint32_t intern_uuid(const CUuuid *uuid)
{
    char text[48] = "GPU";
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        gt_format(text + strlen(text), 4, starts_group ? "-%02x" : "%02x", (uint8_t)uuid->bytes[i]);
    }
    return gt_intern_text(text);
}

static GT_COLD void note_device(uint32_t context)
{
    CUdevice ordinal;
    CUuuid uuid;
    char name[256];
    current.is_querying = true;
    bool is_known = gt_cupti.current_device(&ordinal) == CUDA_SUCCESS &&
                    gt_cupti.device_uuid(&uuid, ordinal) == CUDA_SUCCESS &&
                    gt_cupti.device_name(name, sizeof name, ordinal) == CUDA_SUCCESS;
    current.is_querying = false;
    if (!is_known)
        return;
    current.known_context = context;
    struct gt_device *device = gt_facts_device(gt_facts_lock(), (uint64_t)ordinal);
    if (device) {
        device->uuid_text = intern_uuid(&uuid);
        device->name_text = gt_intern_text(name);
    }
    gt_facts_unlock();
}

static void leave(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    CUresult result = *(const CUresult *)data->functionReturnValue;
    enum gt_cuda_action action = current.procedure->action;
    if (result != CUDA_SUCCESS)
        current.event.details.flags |= result == CUDA_ERROR_NOT_READY ? GT_NOT_READY : GT_FAILED;
    /* Only a failed launch needs its id again, to take the launch back. */
    if (result == CUDA_SUCCESS)
        current.event.serial = 0;
    if (action == GT_CUDA_BEGIN_CAPTURE && result == CUDA_SUCCESS)
        captures++;
    if (action == GT_CUDA_END_CAPTURE && result == CUDA_SUCCESS)
        captures--;
    close_call(thread);
    if (result == CUDA_SUCCESS && data->context && data->contextUid != current.known_context)
        note_device(data->contextUid);
}

static bool is_in_init(void)
{
    return current.procedure == &procedures[CUPTI_DRIVER_TRACE_CBID_cuInit];
}

static void CUPTIAPI on_driver_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                    const void *argument)
{
    (void)unused;
    const CUpti_CallbackData *data = argument;
    struct gt_thread *thread = gt_this_thread();
    if (!thread || current.is_querying)
        return;
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && is_in_init())
        close_call(thread);
    if (domain != CUPTI_CB_DOMAIN_DRIVER_API)
        return;
    int saved_errno = *thread->errno_location;
    const struct gt_cuda_procedure *procedure = &procedures[id];
    bool is_entry = data->callbackSite == CUPTI_API_ENTER;
    if (gt_unlikely(is_in_init()) && is_entry)
        close_call(thread);
    if (is_entry && !current.procedure)
        enter(thread, procedure, data, __builtin_frame_address(0));
    else if (!is_entry && current.procedure == procedure)
        leave(thread, data);
    *thread->errno_location = saved_errno;
}

void gt_cuda_note_init(const void *hook_frame)
{
    procedures = calloc(MAX_CALLBACK_ID, sizeof *procedures);
    struct gt_thread *thread = gt_this_thread();
    if (!procedures || !thread)
        return;
    gt_describe_driver_call("cuInit", &procedures[CUPTI_DRIVER_TRACE_CBID_cuInit]);
    open_call(thread, &procedures[CUPTI_DRIVER_TRACE_CBID_cuInit], hook_frame);
}

bool gt_cuda_callbacks_start(struct gt_error *error)
{
    if (!procedures)
        return gt_fail(error, "memory ran out");
    if (!gt_cupti_check(gt_cupti.cuptiSubscribe(&subscriber, on_driver_call, NULL), "subscribe",
                        error))
        return false;
    /* The cuInit that we are in gets no exit callback, but its end is announced. */
    gt_cupti.cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    /* By name, so that one build follows any release's list of calls. */
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (gt_cupti.cuptiGetCallbackName(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS ||
            !name)
            continue;
        if (gt_describe_driver_call(name, &procedures[id]))
            gt_cupti.cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
    return true;
}

void gt_cuda_callbacks_stop(void)
{
    if (subscriber)
        gt_cupti.cuptiUnsubscribe(subscriber);
    if (procedures && is_in_init())
        close_call(gt_current_thread);
}
