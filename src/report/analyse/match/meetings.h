/* The ranks of a communicator make its collective calls in one order, so the n-th calls meet. */
#pragma once

#include "report/analyse/match/parties.h"

struct gt_meetings {
    struct gt_parties *all;
    struct gt_map calls_made; /* by rank and communicator */
    struct gt_map arrivals;   /* by communicator and number: count << 32 | the latest party */
};

void gt_meetings_join(struct gt_meetings *meetings, uint32_t number, const struct gt_details *call);
void gt_meetings_release(struct gt_meetings *meetings);
