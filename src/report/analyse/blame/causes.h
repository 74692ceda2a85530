/* Each wait, traced to the rank that was late and the phase in which it fell behind. */
#pragma once

#include "report/analyse/findings/finding.h"

/* As matching found it: one of a rank's calls waited this long for one other rank. */
struct gt_delay {
    uint32_t path;
    uint32_t culprit; /* its number */
    uint64_t ns;
};

enum gt_lateness {
    GT_LATE_WITH_EQUAL_WORK, /* by chance, or by the order in which it does things */
    GT_LATE_FROM_MORE_WORK,
    GT_LATE_FROM_LONE_WORK, /* in a phase that the others skip */
    GT_LATE_FROM_WAITING,   /* for a message, in its turn */
    GT_LATE_BY_DESIGN,      /* the rank that waits only hands out work */
};

/* The waiting at one MPI procedure in one phase, for one rank. */
struct gt_wait_cause {
    uint32_t culprit; /* an index into the run's ranks */
    enum gt_lateness lateness;
    uint32_t phase;       /* where it lost the time; with equal work, where it spends most */
    uint32_t inner_phase; /* the part of that phase that holds nearly all of the loss */
    bool is_asleep;       /* it lost the time off its core */
    bool is_collective;
    uint64_t own_ns;         /* its work in the phase */
    uint64_t waiters_ns;     /* and that of the typical rank that waits */
    uint64_t ns;             /* summed over the ranks that wait */
    struct gt_blame typical; /* that rank's wait */
    GT_VEC(struct gt_blame) waits;
};
