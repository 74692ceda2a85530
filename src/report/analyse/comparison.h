/*
 * Several runs held against the first: how far each is from its ideal time, and why. It needs
 * only their totals. Times are nanoseconds, as means over ranks, and may be negative.
 */
#pragma once

#include "report/analyse/outline.h"

enum gt_comparison_kind {
    GT_STRONG_SCALING, /* the ideal time falls as the ranks grow */
    GT_WEAK_SCALING,   /* the problem grows with the ranks, so the ideal time stays */
    GT_BEFORE_AFTER,   /* all runs have one number of ranks */
};

enum gt_cause {
    GT_CAUSE_WORK,
    GT_CAUSE_IMBALANCE,
    GT_CAUSE_COMMUNICATION,
    GT_CAUSE_TRANSFER,
    GT_CAUSE_LAUNCH,
    GT_CAUSE_IO,
    GT_CAUSE_STARTUP,
    GT_CAUSE_COUNT,
};

struct gt_cause_info {
    const char *key;     /* in JSON */
    const char *heading; /* of a column */
    const char *label;
    enum gt_state colour;
};

extern const struct gt_cause_info gt_causes[GT_CAUSE_COUNT];

/* One phase of one run, children included. */
struct gt_compared_phase {
    double state_ns[GT_STATE_COUNT];
    double spent_ns[GT_CAUSE_COUNT]; /* with waiting moved to the phases that it waited for */
    double lost_ns[GT_CAUSE_COUNT];  /* spent, less the first run's share that was due */
};

struct gt_compared_run {
    const struct gt_run *run;
    uint64_t ranks;
    double wall_ns;
    double ideal_ns;
    double queued_ns;  /* ready to run, but without a core */
    double speedup;    /* the first run's time over this one's */
    double efficiency; /* the ideal time over the measured */
    /* By merged phase. The first is the whole run, whose losses add up to wall less ideal. */
    GT_VEC(struct gt_compared_phase) phases;
};

struct gt_comparison {
    enum gt_comparison_kind kind;
    GT_VEC(struct gt_compared_run) runs; /* in the order given */
    /* The marks and functions of all runs, merged by name. Only the tree and the names are set. */
    GT_VEC(struct gt_phase) phases;
    bool has_marks;
    /* Amdahl's, start-up aside, of the run with the fewest ranks. NAN for before and after. */
    double serial_share;
    double speedup_limit; /* over that run; INFINITY for a share of 0 */
    const struct gt_compared_run *smallest;
    const struct gt_compared_run *largest; /* the last of those with the most ranks */
    GT_VEC(const char *) warnings;
};

/* The runs must outlive the comparison. */
void gt_compare(struct gt_comparison *comparison, const struct gt_run *runs, size_t count,
                bool is_weak);

double gt_compared_time(const struct gt_compared_phase *phase);
double gt_compared_loss(const struct gt_compared_phase *phase);
/* The phases in which a run differs most from its ideal. */
gt_outline gt_outline_losses(const struct gt_comparison *comparison,
                             const struct gt_compared_run *run, size_t max_rows);
