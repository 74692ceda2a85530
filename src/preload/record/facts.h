/* What a rank says about itself, apart from its totals. Any thread may add to it. */
#pragma once

#include "common/format/snapshot.h"

struct gt_facts {
    struct gt_process process;
    GT_VEC(struct gt_device) devices;
    GT_VEC(struct gt_awaited_row) awaited;
    gt_comm_rows communicators;
    GT_VEC(struct gt_device) visible_devices;
    GT_VEC(struct gt_device_code) device_code;
    struct gt_cuda cuda;
};

struct gt_facts *gt_facts_lock(void);
void gt_facts_unlock(void);

/* With the lock held: the device's row, added if need be, or NULL if memory has run out. */
struct gt_device *gt_facts_device(struct gt_facts *locked, uint64_t ordinal);

/* Notes what does not change: the host and the process. */
void gt_facts_start(struct gt_process process);
/* Copies the facts into the snapshot, with current counters and use of resources. */
void gt_facts_describe(struct gt_snapshot *snapshot);
