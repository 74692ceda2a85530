/*
 * The run as a stream of spans on its common clock, cut to its window, in bounded memory. Every
 * format reads this and nothing else of the timelines.
 *
 * The ranks come one after another, and then the messages between them. Within a lane, spans come
 * in the order of their ends: on a thread they nest, and in any other lane they do not overlap.
 * What a listener is given lasts until it returns, apart from names, which stay, and lanes,
 * which last until the stream ends.
 */
#pragma once

#include "common/format/event.h"
#include "report/analyse/run.h"

enum gt_lane_kind {
    GT_LANE_STATES,
    GT_LANE_THREAD,
    GT_LANE_GPU,
};

struct gt_span_lane {
    const struct gt_rank *rank;
    enum gt_lane_kind kind;
    uint32_t id;      /* from 0, across all ranks */
    const char *name; /* "state", "main thread", "thread 2", "GPU 0 stream 7" */
    uint32_t number;  /* the thread's index, or the stream's id */
    uint32_t device;
    bool is_lead;           /* the thread that the time model follows */
    uint64_t busy_until_ns; /* for the stream's own use */
};

enum gt_span_kind {
    GT_SPAN_STATE,
    GT_SPAN_MARK,
    GT_SPAN_FUNCTION, /* from its first to its last sighting in call paths and samples */
    GT_SPAN_MPI,
    GT_SPAN_CUDA,
    GT_SPAN_KERNEL,
    GT_SPAN_COPY,
    GT_SPAN_MEMSET,
    GT_SPAN_KIND_COUNT,
};

struct gt_span {
    uint64_t start_ns;
    uint64_t end_ns;
    struct gt_span_lane *lane;
    enum gt_span_kind kind;
    enum gt_state state; /* where its time goes */
    const char *name;    /* as the reports spell it; any bytes */
    uint32_t name_id;    /* from 0, one for each name, across all ranks */
    uint32_t path;       /* the rank's; for a state or a function, the first that was seen in it */
    uint32_t depth;      /* on a thread, how many spans enclose it */
    /*
     * As recorded. count is 0 for a span that began before the window or never ended, and then it
     * has no bytes. A mark with GT_NUMBERED has its number in tag, and a kernel its shape
     * (gt_shape_of).
     */
    struct gt_details details;
    /* An MPI call's peer (GT_NO_PEER for none or several) and bytes, its messages' included. */
    int32_t peer;
    uint64_t bytes_sent; /* also those of a copy or a memset */
    uint64_t bytes_received;
    const struct gt_event *messages; /* what else it sent, or completed; ignore their times */
    size_t message_count;
    uint32_t serial; /* an MPI call's request; for a launch and its work, the correlation id */
    /* GPU work: the start of the call that launched it. NULL if that is not in the stream. */
    const struct gt_span_lane *launch_lane;
    uint64_t launch_ns;
};

static inline bool gt_is_phase_span(const struct gt_span *span)
{
    return span->kind == GT_SPAN_MARK || span->kind == GT_SPAN_FUNCTION;
}

/* A message, from the start of the call that sent it to the end of the one that received it. */
struct gt_flow {
    const struct gt_span_lane *from;
    const struct gt_span_lane *to;
    uint64_t sent_ns;
    uint64_t received_ns;
    uint64_t bytes;
    int32_t tag;
};

/* All but on_span may be NULL. */
struct gt_stream_listener {
    void (*on_rank)(void *context, const struct gt_rank *rank);
    /* Before the lane's first span. */
    void (*on_lane)(void *context, const struct gt_span_lane *lane);
    /* A mark or a function begins; on_span has it again when its end is known. */
    void (*on_begin)(void *context, const struct gt_span *span);
    void (*on_span)(void *context, const struct gt_span *span);
    /* The thread was computing in path. These come some way behind the spans. */
    void (*on_sample)(void *context, const struct gt_span_lane *lane, uint64_t ns, uint32_t path);
    void (*on_flow)(void *context, const struct gt_flow *flow);
    void *context;
};

/* "state", "phase", "function", "MPI", "CUDA", "kernel", "copy", "memset". */
extern const char *const gt_span_kinds[GT_SPAN_KIND_COUNT];

/* Streams from_ns to to_ns, which lie within the run's window. Returns the number of spans. */
uint64_t gt_stream(const struct gt_run *run, uint64_t from_ns, uint64_t to_ns,
                   struct gt_stream_listener listener);

/* Whether on_flow can be told of anything. */
bool gt_shows_messages(const struct gt_run *run);
/* Fails, with the cause and the way out, if no rank has a timeline in the window. */
bool gt_has_timeline(const struct gt_run *run, struct gt_error *error);
