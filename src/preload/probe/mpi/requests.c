#include "preload/probe/mpi/requests.h"

#include <pthread.h>

/* A program that completes requests out of our sight must not use up memory. */
static const size_t max_requests = 1 << 20;

/* Entries are numbered from 1. Those of one handle, and the unused ones, form lists. */
static GT_VEC(struct gt_request) entries;
static pthread_mutex_t moving_lock = PTHREAD_MUTEX_INITIALIZER; /* keeps them still for a peek */
static uint32_t first_unused;
static struct gt_map newest_by_handle;

_Atomic uint32_t gt_request_counter;

static struct gt_request *entry_at(uint32_t link)
{
    return &entries.items[link - 1];
}

uint32_t gt_next_request_number(void)
{
    /* 0 means no request. */
    uint32_t number = atomic_fetch_add_explicit(&gt_request_counter, 1, memory_order_relaxed) + 1;
    return number ? number : atomic_fetch_add(&gt_request_counter, 1) + 1;
}

static GT_COLD bool add_entry(void)
{
    pthread_mutex_lock(&moving_lock);
    bool is_added = gt_vec_resize(&entries, entries.count + 1);
    pthread_mutex_unlock(&moving_lock);
    return is_added;
}

static uint32_t take_unused(void)
{
    uint32_t link = first_unused;
    if (link)
        first_unused = entry_at(link)->older;
    else if (entries.count < max_requests && add_entry())
        link = (uint32_t)entries.count;
    return link;
}

void gt_request_add(gt_word handle, struct gt_request request)
{
    gt_mpi_lock();
    uint32_t link = take_unused();
    if (link) {
        request.older = (uint32_t)gt_map_get(&newest_by_handle, handle);
        request.handle = handle;
        *entry_at(link) = request;
        gt_map_set(&newest_by_handle, handle, link);
    }
    gt_mpi_unlock();
    if (!link)
        gt_comm_drop(request.comm);
}

static bool is_later(uint32_t number, uint32_t latest)
{
    /* Numbers wrap, and a persistent request may be very old, so "later" has a short reach. */
    return number - latest - 1 < gt_latest_request_number() - latest;
}

bool gt_request_take(gt_word handle, uint32_t latest, struct gt_request *request)
{
    gt_mpi_lock();
    uint32_t newer = 0;
    uint32_t link = (uint32_t)gt_map_get(&newest_by_handle, handle);
    for (; link && is_later(entry_at(link)->number, latest); link = entry_at(link)->older)
        newer = link;
    if (link) {
        *request = *entry_at(link);
        if (newer)
            entry_at(newer)->older = request->older;
        else
            gt_map_set(&newest_by_handle, handle, request->older);
        entry_at(link)->is_active = false;
        entry_at(link)->older = first_unused;
        first_unused = link;
    }
    gt_mpi_unlock();
    return link != 0;
}

size_t gt_requests_peek(const gt_word *only, struct gt_details *pending, size_t room)
{
    size_t count = 0;
    pthread_mutex_lock(&moving_lock);
    for (size_t i = 0; i < entries.count && count <= room; i++) {
        const struct gt_request *entry = &entries.items[i];
        if (entry->is_active && (!only || entry->handle == *only) && count++ < room)
            pending[count - 1] = entry->details;
    }
    pthread_mutex_unlock(&moving_lock);
    return count <= room ? count : 0;
}

static bool will_lack_status(const struct gt_mpi_call *call)
{
    return call->procedure->send.peer && (call->event.details.flags & GT_RECEIVES) &&
           !gt_abi.has_isendrecv_status;
}

void gt_request_post(struct gt_mpi_call *call, struct gt_comm *receiving_on)
{
    struct gt_event *event = &call->event;
    uint32_t number = gt_next_request_number();
    struct gt_request request = { .details = event->details,
                                  .path = event->path,
                                  .serial = number,
                                  .number = number,
                                  .comm = gt_comm_hold(receiving_on),
                                  .is_persistent = call->procedure->is_persistent,
                                  .is_active = !call->procedure->is_persistent };
    if (gt_unlikely(will_lack_status(call))) {
        request.lacks_status = true;
        request.details.received = gt_block_bytes(call, &call->procedure->receive);
    }
    gt_request_add(gt_handle_behind(call, call->procedure->request), request);
    if (request.is_persistent) {
        event->details = (struct gt_details){ .count = 1, .peer = GT_NO_PEER };
    } else {
        event->serial = number;
        event->details.flags |= GT_POSTS;
        event->details.size_class = 0;
    }
}
