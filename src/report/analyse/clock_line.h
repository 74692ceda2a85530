/* Chooses one clock's offset and drift: a straight line between floors and ceilings. */
#pragma once

#include "report/analyse/run.h"

/* At the clock's time x, its correction is at least (a floor) or at most (a ceiling) y. */
struct gt_bound {
    double x;
    double y;
    double held_ns; /* how long the call that the message ended had been waiting */
};

typedef GT_VEC(struct gt_bound) gt_bounds;

/* One of the two may be empty. */
void gt_fit_line(const gt_bounds *floors, const gt_bounds *ceilings, struct gt_clock *clock);
