/* One rank in a replay. Times are on the run's axis, clamped to the stretch that is replayed. */
#pragma once

#include "report/analyse/predict/lookahead.h"
#include "report/analyse/predict/simulation.h"

/* One rank's part in a message or a collective. */
struct gt_link {
    struct gt_stamp *posted;
    struct gt_stamp *completing; /* the entry of the call that completed it */
    struct gt_stamp *partner;    /* the posting that it may have to wait for */
    struct gt_stamp *progress;   /* for a send, the receiver's completing */
    struct gt_stamp *evened_meeting;
    struct gt_link *next; /* of the same completing call */
    uint32_t holders;
    bool is_matched;
    bool is_receive;
    bool must_wait;
    bool is_bulky;
};

/* An event that has been read and not yet replayed. A launch's serial and flags are its call's. */
struct gt_action {
    struct gt_event event;
    uint64_t own_start_ns;  /* in the rank's own time */
    struct gt_stamp *entry; /* these two are an MPI call's */
    struct gt_link *links;
    bool is_cut; /* it ends after the stretch */
};

struct gt_actor {
    struct gt_simulation *simulation;
    const struct gt_rank *rank;
    struct gt_path_plan *plans;
    uint64_t key; /* with a path in its low half, the key in a trail */
    GT_QUEUE(struct gt_action) actions;
    struct gt_map launches; /* by thread: flags << 32 | serial of one whose call is still to come */
    struct gt_lookahead ahead;

    struct gt_instant now; /* the lead thread's */
    uint32_t mark;
    uint32_t open_call;
    bool queues_for_core;     /* for most of its time off the core */
    bool has_stopped;         /* in a call that outlasts the stretch */
    bool is_polling;          /* its last call found nothing */
    uint64_t polled_ns;       /* since it last completed a message */
    uint64_t arrival_ns;      /* of the last partner so far of the call that it is in, or 0 */
    GT_VEC(uint32_t) sampled; /* by the path that ends a stretch of host work: its latest sample */
    struct gt_device_model *gpu;
};

uint64_t gt_replay_time(const struct gt_actor *actor, uint64_t rank_ns);
/* Works in path, from the instant's measured time until the given one, as fast as like does. */
void gt_work_like(struct gt_actor *actor, struct gt_instant *instant, uint64_t until_ns,
                  uint32_t path, uint32_t like);

static inline void gt_work(struct gt_actor *actor, struct gt_instant *instant, uint64_t until_ns,
                           uint32_t path)
{
    gt_work_like(actor, instant, until_ns, path, path);
}

/* Host work until the action starts, or any other action of the lead thread that is not a call. */
void gt_replay_host(struct gt_actor *actor, const struct gt_action *action);
/* Another thread is taken to be as early or as late as the lead thread. Release the result. */
struct gt_instant gt_beside_lead(const struct gt_actor *actor, uint64_t measured_ns);

/* thread stands at the call's start, and is moved to its end. */
void gt_replay_cuda_call(struct gt_actor *actor, struct gt_instant *thread,
                         const struct gt_action *action);
void gt_device_model_release(struct gt_device_model *gpu);
