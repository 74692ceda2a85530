/*
 * One thing that happened in a rank. Probes produce events, the fold consumes them, and the
 * timeline stores them in the order that the fold saw. All numbers here are stored: only append.
 */
#pragma once

#include "common/base/macros.h"

enum gt_event_kind {
    /* An MPI or CUDA call, on return. count is above 1 for a run of failed polls. */
    GT_EVENT_CALL,
    /* A message that is not its call's only one, or a request's completion. It precedes the
     * event of the call in which it happened; path is the call that posted it. */
    GT_EVENT_MESSAGE,
    /* A marked phase begins or ends. tag is the name's trailing number, if it had one. */
    GT_EVENT_BEGIN,
    GT_EVENT_END,
    /* The thread is in path, a call or else the root, from start until at least end. Of the host
     * time before start, it spent the last `received` nanoseconds off its core. */
    GT_EVENT_PROGRESS,
    /* The thread is in the marked phase path. serial is the path of its open call, or 0. count is
     * 1 where the timeline goes on after a pause. */
    GT_EVENT_CONTEXT,
    /* GPU work is about to be submitted. serial is the correlation id. */
    GT_EVENT_LAUNCH,
    /* GPU work ran. peer is the device, group the stream's id, sent a copy's or memset's bytes. A
     * kernel's details hold its shape: see gt_shape_of. */
    GT_EVENT_WORK,
    /* All GPU records that were ready have been delivered. */
    GT_EVENT_FLUSH,
    /* The thread was computing in path. count is in sampling periods. */
    GT_EVENT_SAMPLE,
    /* Something more about path, which takes none of the thread's time. tag is an enum gt_remark,
     * peer its code, count how often it happened, and sent its bytes. */
    GT_EVENT_REMARK,
};

enum gt_event_flag {
    GT_SENDS = 1 << 0,       /* a message goes to peer */
    GT_RECEIVES = 1 << 1,    /* a message comes from peer */
    GT_POSTS = 1 << 2,       /* it starts request number serial */
    GT_COMPLETES = 1 << 3,   /* it ends request number serial */
    GT_FAILED = 1 << 4,      /* the call returned an error, or the request was cancelled */
    GT_EMPTY_POLL = 1 << 5,  /* a test or probe that found nothing */
    GT_NESTED = 1 << 6,      /* a CUDA call that MPI made: counted, but not the thread's state */
    GT_GRAPH = 1 << 7,       /* a launch that may yield any number of records */
    GT_LEADS = 1 << 8,       /* a context event: the time model now follows this thread */
    GT_NUMBERED = 1 << 9,    /* a mark whose tag holds its number */
    GT_PARTIAL = 1 << 10,    /* a flush of one full buffer, which says nothing of the others */
    GT_COLLECTIVE = 1 << 11, /* all ranks of the communicator make this call, in one order */
    GT_ABANDONS = 1 << 12,   /* request number serial is freed, and will complete unseen */
    GT_NOT_READY = 1 << 13,  /* a CUDA query that found its work unfinished */
    GT_BETWEEN_GROUPS = 1 << 14, /* a collective on an intercommunicator */
};

enum {
    GT_NO_PEER = -1,
    GT_ANY = -2, /* a wildcard peer or tag of a receive that is not yet complete */
};

/* What usually repeats from one event on a path to the next. */
struct __attribute__((packed, aligned(4))) gt_details {
    uint64_t sent;
    uint64_t received;
    uint32_t count;
    uint32_t group; /* MPI: the communicator's identity. CUDA: the stream */
    int32_t peer;   /* MPI: a world rank, or a collective's root. CUDA: the context */
    int32_t tag;    /* MPI: the tag, or a collective's number of ranks. CUDA: the event */
    uint16_t flags;
    uint16_t size_class; /* 0 unless the call may wait for another rank */
};

struct gt_event {
    uint64_t start; /* ticks in a thread's buffer; nanoseconds since the rank began elsewhere */
    uint64_t end;
    struct gt_details details;
    uint32_t path;
    uint32_t serial;
    uint16_t thread;
    uint8_t kind;
};

_Static_assert(sizeof(struct gt_event) == 64, "an event fills one cache line");

/* Polls and probes move nothing, so all of their time is waiting. */
enum {
    GT_SIZE_CLASS_POLL = 127
};

/* 1 for no bytes, then one class for each power of two: 2 is 1 byte, 3 is 2-3, 4 is 4-7. */
static inline uint16_t gt_size_class(uint64_t bytes)
{
    return bytes ? (uint16_t)(65 - __builtin_clzll(bytes)) : 1;
}
