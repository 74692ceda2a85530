/* The calls that start, complete and free requests. */
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/mpi/requests.h"

#include <errno.h>
#include <string.h>

GT_INLINE size_t request_count(const struct gt_mpi_call *call)
{
    uint8_t number = call->procedure->request_count;
    int count = number ? gt_int_argument(call, number) : 1;
    return count > 0 && gt_argument(call, call->procedure->request) ? (size_t)count : 0;
}

static bool has_status_array(const struct gt_mpi_procedure *procedure)
{
    return procedure->request_count && procedure->status && !procedure->index;
}

static GT_COLD bool grow_scratch(gt_bytes *scratch, size_t size)
{
    int saved_errno = errno;
    bool grown = gt_vec_reserve(scratch, size);
    errno = saved_errno;
    return grown;
}

static void copy_handle_array(struct gt_mpi_call *call, size_t count)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    size_t status_bytes = has_status_array(procedure) ? count * GT_MPI_MAX_STATUS : 0;
    size_t needed = status_bytes + count * sizeof(gt_word);
    gt_bytes *scratch = &call->thread->scratch;
    call->handles = NULL;
    if (count == 0 || (needed > scratch->capacity && !grow_scratch(scratch, needed)))
        return;

    call->handles =
        memcpy(scratch->items + status_bytes, gt_pointer_argument(call, procedure->request),
               count * gt_abi.handle_size);
    if (!status_bytes)
        gt_keep_status(call);
    else if (gt_argument(call, procedure->status) == gt_abi.status_ignore)
        call->arguments[procedure->status - 1] = (gt_word)scratch->items;
}

/* The handles are copied, because the call sets those that complete to MPI_REQUEST_NULL. */
void gt_before_request_call(struct gt_mpi_call *call)
{
    size_t count = request_count(call);
    call->posted_before = gt_latest_request_number();
    if (count != 1) {
        copy_handle_array(call, count);
        return;
    }
    /* Polling loops mostly test one request, which fits in the call itself. */
    call->handle = gt_handle_behind(call, call->procedure->request);
    call->handles = &call->handle;
    gt_keep_status(call);
}

/* All that is known is what was asked for, so the buffer is taken to have been filled. */
static struct gt_details outcome_as_posted(const struct gt_request *request)
{
    struct gt_details outcome = request->details;
    outcome.flags |= GT_COMPLETES;
    outcome.count = 0;
    if (outcome.peer == GT_ANY)
        outcome.peer = GT_NO_PEER;
    return outcome;
}

static struct gt_details outcome_of(const struct gt_request *request, const void *status)
{
    struct gt_details outcome = { .flags = GT_COMPLETES };
    if (status && request->lacks_status)
        return outcome_as_posted(request);
    if (!status || ((request->details.flags & GT_RECEIVES) && gt_status_is_cancelled(status))) {
        outcome.flags |= GT_FAILED;
    } else if (request->details.flags & GT_RECEIVES) {
        const struct gt_status_fields *fields = gt_status_fields(status);
        outcome.flags |= GT_RECEIVES;
        outcome.received = gt_status_bytes(status);
        outcome.group = request->details.group;
        outcome.peer =
            request->comm ? gt_world_rank(request->comm, fields->source) : request->details.peer;
        outcome.tag = request->details.tag == GT_ANY ? fields->tag : request->details.tag;
    }
    return outcome;
}

/* status is NULL for a request that ended in an error. */
static void complete(struct gt_mpi_call *call, size_t index, const void *status)
{
    gt_word handle = gt_handle_at(call->handles, index);
    struct gt_request request;
    if (!gt_request_take(handle, call->posted_before, &request))
        return;
    if (request.is_active) {
        struct gt_details outcome = outcome_of(&request, status);
        uint16_t size_class = gt_max(request.details.size_class, gt_size_class(outcome.received));
        call->event.details.size_class = gt_max(call->event.details.size_class, size_class);
        gt_record_message(call, request.path, request.serial, outcome);
    }
    request.is_active = false;
    if (request.is_persistent)
        gt_request_add(handle, request);
    else
        gt_comm_drop(request.comm);
}

static const void *raw_status_at(const struct gt_mpi_call *call, size_t place)
{
    const char *statuses = gt_pointer_argument(call, call->procedure->status);
    return statuses + place * gt_abi.status_size;
}

static const void *status_at(const struct gt_mpi_call *call, size_t place)
{
    const void *status = raw_status_at(call, place);
    bool failed = call->result != GT_MPI_SUCCESS && gt_status_fields(status)->error != 0;
    return failed ? NULL : status;
}

/* MPICH keeps an error's class in the low bits of its code. */
static bool is_error_in_status(const struct gt_mpi_call *call)
{
    return has_status_array(call->procedure) && (call->result & 0x7f) == gt_abi.error_in_status;
}

/* A persistent request keeps its handle, so only its status tells whether it is over. */
static void complete_unless_pending(struct gt_mpi_call *call)
{
    for (size_t i = 0; i < request_count(call); i++)
        if (gt_status_fields(raw_status_at(call, i))->error != gt_abi.error_pending)
            complete(call, i, status_at(call, i));
}

/* After an error that leaves no statuses, the handles tell which requests are over. */
static void fail_nulled_requests(struct gt_mpi_call *call)
{
    const void *handles_now = gt_pointer_argument(call, call->procedure->request);
    for (size_t i = 0; i < request_count(call); i++)
        if (gt_handle_at(handles_now, i) != gt_handle_at(call->handles, i))
            complete(call, i, NULL);
}

static void complete_some(struct gt_mpi_call *call)
{
    int done = gt_int_behind(call, call->procedure->done_count);
    const int *indices = gt_pointer_argument(call, call->procedure->done_count + 1);
    for (int i = 0; i < done; i++)
        complete(call, (size_t)indices[i], status_at(call, (size_t)i));
}

static void complete_after_error(struct gt_mpi_call *call)
{
    if (!is_error_in_status(call))
        fail_nulled_requests(call);
    else if (call->procedure->done_count)
        complete_some(call);
    else
        complete_unless_pending(call);
}

static bool found_nothing(const struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    if (procedure->flag)
        return !gt_int_behind(call, procedure->flag);
    return procedure->polls && gt_int_behind(call, procedure->done_count) == 0;
}

void gt_after_poll(struct gt_mpi_call *call)
{
    if (found_nothing(call))
        gt_note_empty_poll(call);
}

void gt_after_complete(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    if (!call->handles)
        return;
    if (call->result != GT_MPI_SUCCESS) {
        complete_after_error(call);
    } else if (found_nothing(call)) {
        gt_note_empty_poll(call);
    } else if (procedure->done_count) {
        complete_some(call);
    } else if (procedure->index) {
        int index = gt_int_behind(call, procedure->index);
        if (index >= 0)
            complete(call, (size_t)index, status_at(call, 0));
    } else {
        for (size_t i = 0; i < request_count(call); i++)
            complete(call, i, status_at(call, i));
    }
}

/* A persistent request communicates here. Open MPI may give it a new handle. */
void gt_after_start(struct gt_mpi_call *call)
{
    const void *handles_now = gt_pointer_argument(call, call->procedure->request);
    for (size_t i = 0; call->handles && i < request_count(call); i++) {
        struct gt_request request;
        if (!gt_request_take(gt_handle_at(call->handles, i), call->posted_before, &request))
            continue;
        request.path = call->event.path;
        request.serial = gt_next_request_number();
        request.is_active = true;
        struct gt_details details = request.details;
        details.flags |= GT_POSTS;
        details.count = 0;
        details.size_class = 0;
        gt_record_message(call, request.path, request.serial, details);
        gt_request_add(gt_handle_at(handles_now, i), request);
    }
}

void gt_after_free_request(struct gt_mpi_call *call)
{
    struct gt_request request;
    if (!call->handles ||
        !gt_request_take(gt_handle_at(call->handles, 0), call->posted_before, &request))
        return;
    if (request.is_active)
        gt_record_message(call, request.path, request.serial,
                          (struct gt_details){ .flags = GT_ABANDONS });
    gt_comm_drop(request.comm);
}

/* An active request stays: this may be a tool forwarding a call that we will see the end of. */
void gt_before_unrecorded_free_request(const struct gt_mpi_call *call)
{
    int saved_errno = errno;
    gt_word handle = gt_handle_behind(call, call->procedure->request);
    struct gt_request request;
    if (gt_request_take(handle, gt_latest_request_number(), &request)) {
        if (request.is_active)
            gt_request_add(handle, request);
        else
            gt_comm_drop(request.comm);
    }
    errno = saved_errno;
}
