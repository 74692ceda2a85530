/* Sums messages by peer and size, and the calls that may wait by path, communicator and size. */
#pragma once

#include "common/base/map.h"
#include "common/format/event.h"
#include "common/format/snapshot.h"

/* Finds the rows of one gt_totals. */
struct gt_traffic {
    struct gt_map messages;
    struct gt_map waits;
};

void gt_traffic_add_message(struct gt_traffic *traffic, struct gt_totals *totals,
                            const struct gt_event *event);
void gt_traffic_add_wait(struct gt_traffic *traffic, struct gt_totals *totals,
                         const struct gt_event *event);
void gt_traffic_release(struct gt_traffic *traffic);
