#include "preload/probe/cuda/callbacks.h"

#include "preload/probe/cuda/allocations.h"
#include "preload/probe/cuda/cupti_leak.h"
#include "preload/probe/cuda/devices.h"
#include "preload/probe/cuda/driver_calls.h"
#include "preload/probe/cuda/managed.h"
#include "preload/probe/cuda/work_paths.h"
#include "preload/record/calls.h"
#include "preload/record/drain.h"

enum {
    MAX_CALLBACK_ID = 2048
};

/* The driver call that this thread is in. */
struct open_call {
    const struct gt_cuda_procedure *procedure;
    struct gt_event event;
    bool is_in_callback; /* so whatever calls CUDA now is us */
    uint32_t runtime_depth;
    uint32_t known_context;
};

static CUpti_SubscriberHandle subscriber;
static struct gt_cuda_procedure *procedures; /* the driver's by id, then the runtime's */
static _Atomic int captures;
static GT_THREAD_LOCAL struct open_call current;

static uintptr_t word_at(const void *parameters, int offset)
{
    return *(const uintptr_t *)((const char *)parameters + offset);
}

static CUstream stream_of(const struct gt_cuda_procedure *procedure, const void *parameters)
{
    CUstream stream = NULL;
    if (procedure->stream >= 0) {
        stream = (CUstream)word_at(parameters, procedure->stream);
    } else if (procedure->stream == GT_STREAM_IN_CONFIG) {
        const CUlaunchConfig *config = (const CUlaunchConfig *)word_at(parameters, 0);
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
    if (atomic_load_explicit(&captures, memory_order_relaxed) > 0 && stream != CU_STREAM_LEGACY)
        gt_cupti.cuStreamIsCapturing(stream, &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static bool is_nested(void)
{
    return current.event.details.flags & GT_NESTED;
}

static void record_launch(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    static const enum gt_path_kind kinds[] = { [GT_CUDA_KERNEL] = GT_PATH_KERNEL,
                                               [GT_CUDA_GRAPH] = GT_PATH_KERNEL,
                                               [GT_CUDA_COPY] = GT_PATH_COPY,
                                               [GT_CUDA_COPY_BATCH] = GT_PATH_COPY,
                                               [GT_CUDA_MEMSET] = GT_PATH_MEMSET };
    enum gt_cuda_action action = current.procedure->action;
    const char *name = action == GT_CUDA_KERNEL  ? data->symbolName
                       : action == GT_CUDA_GRAPH ? "(graph)"
                                                 : NULL;
    uint32_t call = current.event.path;
    uint32_t flags =
        is_nested() ? GT_WORK_OF_MPI : gt_inspect_copy(current.procedure->copy_form, data, call);
    if (action == GT_CUDA_KERNEL)
        gt_count_launch_for_cupti_leak();
    current.event.serial = data->correlationId;
    gt_lane_append(
        &thread->lane,
        (struct gt_event){
            .kind = GT_EVENT_LAUNCH,
            .start = current.event.start,
            .path = gt_launch_path(thread, call, kinds[action], name, flags),
            .serial = data->correlationId,
            .details = { .group = current.event.details.group,
                         .peer = current.event.details.peer,
                         .flags = action == GT_CUDA_GRAPH || action == GT_CUDA_COPY_BATCH ? GT_GRAPH
                                                                                          : 0 } });
}

static bool is_inside_mpi(const struct gt_thread *thread, const void *hook_frame)
{
    return thread->open_call && gt_is_inside_call(thread, hook_frame);
}

/* A call that MPI makes goes under the MPI call, whose time it is. */
static void open_call(struct gt_thread *thread, const struct gt_cuda_procedure *procedure,
                      const struct gt_callee *callee, const void *hook_frame)
{
    current.procedure = procedure;
    current.event = (struct gt_event){ .kind = GT_EVENT_CALL, .details.count = 1 };
    if (is_inside_mpi(thread, hook_frame)) {
        current.event.details.flags = GT_NESTED;
        current.event.path = gt_nested_call_path(thread, callee);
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
    if (is_nested())
        gt_lane_append(&thread->lane, current.event);
    else
        gt_call_close(thread, &current.event, current.event.end);
}

static void enter(struct gt_thread *thread, const struct gt_cuda_procedure *procedure,
                  const CUpti_CallbackData *data, const void *hook_frame)
{
    /* CUDA loads a kernel's code, and compiles it if need be, in its first launch. */
    bool loads = procedure->action == GT_CUDA_KERNEL &&
                 gt_is_first_launch(thread, data->symbolName, data->contextUid);
    open_call(thread, procedure, loads ? &procedure->loading : &procedure->callee, hook_frame);
    if (procedure->action == GT_CUDA_PREFETCH)
        gt_note_prefetch(word_at(data->functionParams, 0),
                         word_at(data->functionParams, sizeof(void *)), current.event.path);
    enum gt_role role = procedure->callee.role;
    if (role == GT_ROLE_NONE)
        return;
    struct gt_details *details = &current.event.details;
    CUstream stream = stream_of(procedure, data->functionParams);
    details->group = stream_key(thread, data, stream);
    details->peer = (int32_t)data->contextUid;
    if (role >= GT_ROLE_SYNC_EVENT)
        details->tag = (int32_t)gt_hash_pair(word_at(data->functionParams, procedure->event), 0);
    if (role == GT_ROLE_LAUNCH && !is_captured(stream))
        record_launch(thread, data);
}

static GT_COLD void add_remark(struct gt_thread *thread, enum gt_remark remark, uint32_t path,
                               int code)
{
    gt_lane_append(
        &thread->lane,
        (struct gt_event){ .kind = GT_EVENT_REMARK,
                           .start = gt_ticks(),
                           .path = path,
                           .details = { .tag = (int32_t)remark, .peer = code, .count = 1 } });
}

static void note_success(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    enum gt_cuda_action action = current.procedure->action;
    /* Only a failed launch needs its id again, to take the launch back. */
    current.event.serial = 0;
    if (action == GT_CUDA_ALLOCATE || action == GT_CUDA_ALLOCATE_MANAGED) {
        current.event.details.sent = word_at(data->functionParams, sizeof(void *));
        if (gt_is_reallocation(current.event.path))
            add_remark(thread, GT_REMARK_REALLOCATION, current.event.path, 0);
    }
    if (action == GT_CUDA_FREE)
        gt_note_free();
    if (action == GT_CUDA_ALLOCATE_MANAGED)
        gt_watch_managed_memory(thread);
    if (action == GT_CUDA_BEGIN_CAPTURE)
        captures++;
    if (data->context && data->contextUid != current.known_context && gt_note_current_device())
        current.known_context = data->contextUid;
}

static void leave(struct gt_thread *thread, const CUpti_CallbackData *data)
{
    CUresult result = *(const CUresult *)data->functionReturnValue;
    enum gt_cuda_action action = current.procedure->action;
    /* A capture that has gone wrong ends with an error, but ends. */
    if (action == GT_CUDA_END_CAPTURE &&
        (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED))
        captures--;
    if (result == CUDA_SUCCESS)
        note_success(thread, data);
    else
        current.event.details.flags |= result == CUDA_ERROR_NOT_READY ? GT_NOT_READY : GT_FAILED;
    /* The runtime answers for the driver calls that it makes. */
    if ((current.event.details.flags & (GT_FAILED | GT_NESTED)) == GT_FAILED &&
        !current.runtime_depth)
        add_remark(thread, GT_REMARK_DRIVER_ERROR, current.event.path, (int)result);
    close_call(thread);
    if (action == GT_CUDA_OPEN_WINDOW || action == GT_CUDA_CLOSE_WINDOW)
        gt_switch_window(action == GT_CUDA_OPEN_WINDOW);
}

static bool is_in_init(void)
{
    return current.procedure == &procedures[CUPTI_DRIVER_TRACE_CBID_cuInit];
}

static void on_runtime_call(struct gt_thread *thread, const struct gt_cuda_procedure *procedure,
                            const CUpti_CallbackData *data, const void *hook_frame)
{
    if (data->callbackSite == CUPTI_API_ENTER) {
        current.runtime_depth++;
        return;
    }
    /* The call that initialised CUDA began before we were listening. */
    current.runtime_depth -= current.runtime_depth > 0;
    int result = data->functionReturnValue ? *(const int *)data->functionReturnValue : 0;
    if (gt_unlikely(result != cudaSuccess) && result != cudaErrorNotReady &&
        !current.runtime_depth && !is_inside_mpi(thread, hook_frame))
        add_remark(thread, GT_REMARK_RUNTIME_ERROR,
                   gt_path_of_call(thread, &procedure->callee, hook_frame), result);
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *argument)
{
    (void)unused;
    const CUpti_CallbackData *data = argument;
    struct gt_thread *thread = gt_this_thread();
    if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING)
        gt_note_context_end(((const CUpti_ResourceData *)argument)->context);
    if (!thread || current.is_in_callback)
        return;
    int saved_errno = *thread->errno_location;
    current.is_in_callback = true;
    if (gt_unlikely(is_in_init()))
        close_call(thread);
    if (domain == CUPTI_CB_DOMAIN_RUNTIME_API)
        on_runtime_call(thread, &procedures[MAX_CALLBACK_ID + id], data,
                        __builtin_frame_address(0));
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && data->callbackSite == CUPTI_API_ENTER &&
             !current.procedure)
        enter(thread, &procedures[id], data, __builtin_frame_address(0));
    else if (domain == CUPTI_CB_DOMAIN_DRIVER_API && data->callbackSite == CUPTI_API_EXIT &&
             current.procedure == &procedures[id])
        leave(thread, data);
    current.is_in_callback = false;
    *thread->errno_location = saved_errno;
}

void gt_cuda_note_init(const void *hook_frame)
{
    procedures = calloc((size_t)2 * MAX_CALLBACK_ID, sizeof *procedures);
    struct gt_thread *thread = gt_this_thread();
    if (!procedures || !thread)
        return;
    struct gt_cuda_procedure *init = &procedures[CUPTI_DRIVER_TRACE_CBID_cuInit];
    gt_describe_driver_call("cuInit", init);
    open_call(thread, init, &init->callee, hook_frame);
    /* Our frame goes before cuInit returns, so it cannot tell what is inside the call. */
    if (!is_nested())
        thread->call_frame = NULL;
}

/* By name, so that one build follows any release's list of calls. */
static void enable_calls(CUpti_CallbackDomain domain, struct gt_cuda_procedure *table,
                         bool (*describe)(const char *, struct gt_cuda_procedure *))
{
    for (CUpti_CallbackId id = 1; id < MAX_CALLBACK_ID; id++) {
        const char *name = NULL;
        if (gt_cupti.cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS && name &&
            describe(name, &table[id]))
            gt_cupti.cuptiEnableCallback(true, subscriber, domain, id);
    }
}

bool gt_cuda_callbacks_start(struct gt_error *error)
{
    if (!procedures)
        return gt_fail(error, "memory ran out");
    if (!gt_cupti_check(gt_cupti.cuptiSubscribe(&subscriber, on_call, NULL), "subscribe", error))
        return false;
    /* The cuInit that we are in gets no exit callback, but its end is announced. */
    gt_cupti.cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_CU_INIT_FINISHED);
    gt_cupti.cuptiEnableCallback(true, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                 CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
    enable_calls(CUPTI_CB_DOMAIN_DRIVER_API, procedures, gt_describe_driver_call);
    enable_calls(CUPTI_CB_DOMAIN_RUNTIME_API, procedures + MAX_CALLBACK_ID,
                 gt_describe_runtime_call);
    return true;
}

void gt_cuda_callbacks_stop(void)
{
    if (subscriber)
        gt_cupti.cuptiUnsubscribe(subscriber);
    if (procedures && is_in_init())
        close_call(gt_current_thread);
}
