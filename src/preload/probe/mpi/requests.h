/*
 * The requests that are pending, by handle. MPI reuses a handle as soon as its request completes,
 * and gives one handle to all sends that finish at once, so a handle may stand for several.
 */
#pragma once

#include "common/format/event.h"
#include "preload/probe/mpi/communicators.h"
#include "preload/probe/mpi/procedure.h"

struct gt_request {
    struct gt_details details; /* as posted; received is set only if there will be no status */
    uint32_t path;             /* of the call that posted it */
    uint32_t serial;           /* its number in the timeline */
    uint32_t number;           /* its place in the order of entry here */
    uint32_t older;            /* the table's own link */
    struct gt_comm *comm;      /* held, for a receive whose sender is not yet known */
    gt_word handle;
    bool is_persistent;
    bool is_active;
    bool lacks_status;
};

extern _Atomic uint32_t gt_request_counter;

uint32_t gt_next_request_number(void);
/* Requests entered after this is read cannot be the ones that a call begun now completes. */
static inline uint32_t gt_latest_request_number(void)
{
    return atomic_load_explicit(&gt_request_counter, memory_order_relaxed);
}

void gt_request_add(gt_word handle, struct gt_request request);
/* Removes the newest request with this handle whose number is at most latest. */
bool gt_request_take(gt_word handle, uint32_t latest, struct gt_request *request);

enum {
    GT_MAX_AWAITED = 128
};

/*
 * For the fold thread: copies how the active requests were posted, all or those with one handle.
 * It gives none if there are too many. They are right only if no thread was changing them.
 */
size_t gt_requests_peek(const gt_word *only, struct gt_details *pending, size_t room);

/* Enters the request that the call has made, from its event. A persistent one moves nothing yet. */
void gt_request_post(struct gt_mpi_call *call, struct gt_comm *receiving_on);
