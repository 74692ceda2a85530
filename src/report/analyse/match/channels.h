/* Messages match in the order of posting, per communicator, sender, receiver and tag. */
#pragma once

#include "report/analyse/match/parties.h"

/* A rank's receives that are not yet in a channel, in the order of posting. */
struct gt_posted_receives {
    GT_VEC(uint32_t) parties;
    size_t held_back; /* complete, but an earlier one may yet turn out to be in the same channel */
};

struct gt_channels {
    struct gt_parties *all;
    struct gt_map queues; /* of sends or of receives, never both: first << 32 | last */
    GT_VEC(struct gt_posted_receives) receives; /* by rank */
};

void gt_channels_send(struct gt_channels *channels, uint32_t party, int32_t destination);
void gt_channels_post_receive(struct gt_channels *channels, uint32_t party);
/*
 * Which message a wildcard receive took is known only now. envelope is NULL for a receive that
 * took none. call is 0 if no call was seen to complete it.
 */
void gt_channels_end_receive(struct gt_channels *channels, uint32_t number,
                             const struct gt_envelope *envelope, uint32_t call);
void gt_channels_release(struct gt_channels *channels);
