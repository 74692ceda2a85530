/* A row of procedures.def, and one call of it in progress. */
#pragma once

#include "preload/probe/mpi/abi.h"
#include "preload/record/calls.h"

/* Which code reads the arguments. */
enum gt_mpi_kind {
    GT_MPI_PLAIN,
    GT_MPI_INIT,
    GT_MPI_FINALIZE,
    GT_MPI_ABORT,
    GT_MPI_POINT_TO_POINT,
    GT_MPI_SEND,
    GT_MPI_PROBE,
    GT_MPI_POLL,
    GT_MPI_COMPLETE,
    GT_MPI_START,
    GT_MPI_FREE_REQUEST,
    GT_MPI_COLLECTIVE,
    GT_MPI_NEW_COMM,
    GT_MPI_FREE_COMM,
    GT_MPI_ONE_SIDED,
    GT_MPI_FILE,
    GT_MPI_KIND_COUNT,
};

/* How much of a collective's data one side holds. */
enum gt_shape {
    GT_ONE_BLOCK,       /* count items */
    GT_BLOCK_PER_PEER,  /* count items for each peer */
    GT_VECTOR,          /* count is an array with an entry for each peer */
    GT_TYPED_VECTOR,    /* and so is type */
    GT_BLOCK_PER_LOCAL, /* these three go by the local group, even on an intercommunicator */
    GT_LOCAL_VECTOR,
    GT_OWN_ENTRY,
};

/* Arguments are numbered from 1, as the standard lists them; 0 means that there is none. */
struct gt_mpi_side {
    uint8_t buffer;
    uint8_t count;
    uint8_t type;
    uint8_t shape;
    uint8_t peer;
    uint8_t tag;
};

struct gt_mpi_procedure {
    struct gt_callee callee;
    uint8_t kind;
    struct gt_mpi_side send;
    struct gt_mpi_side receive;
    uint8_t comm;
    uint8_t root;
    uint8_t request; /* the request, or array of them, that is made or used */
    uint8_t request_count;
    uint8_t status;
    uint8_t flag;
    uint8_t index;      /* of the one request that completed */
    uint8_t done_count; /* with indices after it */
    uint8_t message;
    uint8_t partitions;
    uint8_t new_comm;
    uint8_t session;
    uint8_t operation;
    bool is_persistent;
    bool is_neighbourly; /* a collective among a topology's neighbours */
    bool is_exclusive;   /* a scan that gives the first rank nothing */
    bool is_large;       /* counts are MPI_Count */
    bool polls;          /* a completion call with no flag that returns at once */
};

struct gt_mpi_call {
    const struct gt_mpi_procedure *procedure;
    gt_word *arguments;
    struct gt_thread *thread;
    struct gt_event event;
    uint64_t end;
    int result;
    uint32_t posted_before; /* the number of the latest request when the call began */
    gt_word handle;         /* one that the call may overwrite */
    const void *handles;    /* or an array of them */
    struct gt_comm *comm;   /* held, if another thread could free it while the call blocks */
    _Alignas(8) char status[GT_MPI_MAX_STATUS];
};

static inline gt_word gt_argument(const struct gt_mpi_call *call, uint8_t number)
{
    return call->arguments[number - 1];
}

static inline int gt_int_argument(const struct gt_mpi_call *call, uint8_t number)
{
    return (int)gt_argument(call, number);
}

static inline void *gt_pointer_argument(const struct gt_mpi_call *call, uint8_t number)
{
    return (void *)gt_argument(call, number);
}

static inline gt_word gt_handle_argument(const struct gt_mpi_call *call, uint8_t number)
{
    return gt_handle(gt_argument(call, number));
}

/* The handle that an argument points to. A wrong program may pass NULL, and MPI will say so. */
static inline gt_word gt_handle_behind(const struct gt_mpi_call *call, uint8_t number)
{
    return gt_argument(call, number) ? gt_handle_at(gt_pointer_argument(call, number), 0) : 0;
}

static inline int gt_int_behind(const struct gt_mpi_call *call, uint8_t number)
{
    return *(const int *)gt_pointer_argument(call, number);
}

static inline int64_t gt_count_argument(const struct gt_mpi_call *call, uint8_t number)
{
    return call->procedure->is_large ? (int64_t)gt_argument(call, number)
                                     : gt_int_argument(call, number);
}

/* The bytes of one side's count and type. */
static inline uint64_t gt_block_bytes(const struct gt_mpi_call *call,
                                      const struct gt_mpi_side *side)
{
    return gt_mpi_bytes(gt_count_argument(call, side->count), gt_argument(call, side->type));
}

/* Only a status tells what arrived, so one of ours stands in for MPI_STATUS_IGNORE. */
static inline void gt_keep_status(struct gt_mpi_call *call)
{
    uint8_t number = call->procedure->status;
    if (number && gt_argument(call, number) == gt_abi.status_ignore)
        call->arguments[number - 1] = (gt_word)call->status;
}

static inline void gt_note_empty_poll(struct gt_mpi_call *call)
{
    call->event.details.flags |= GT_EMPTY_POLL;
    call->event.details.size_class = GT_SIZE_CLASS_POLL;
}

/* Records a message of the call, or a completion, apart from the call's own event. */
static inline void gt_record_message(const struct gt_mpi_call *call, uint32_t path, uint32_t serial,
                                     struct gt_details details)
{
    gt_lane_append(&call->thread->lane, (struct gt_event){ .kind = GT_EVENT_MESSAGE,
                                                           .start = call->end,
                                                           .path = path,
                                                           .serial = serial,
                                                           .details = details });
}
