/* What the events of an OTF2 archive refer to. It is gathered on the way and written last. */
#pragma once

#include "report/export/stream/stream.h"

#include <otf2/otf2.h>

struct gt_otf2_location {
    const char *name;
    uint32_t rank; /* an index into the run's ranks */
    bool is_gpu;
    uint64_t events;
};

struct gt_otf2_region {
    const char *name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    int operation; /* an OTF2_CollectiveOp, or -1 */
};

/* Only a communicator's identity is recorded, so its members are those that used it. */
struct gt_otf2_communicator {
    uint32_t identity;
    GT_VEC(uint64_t) members; /* none stands for all, in one that carries messages */
};

struct gt_otf2_definitions {
    const struct gt_run *run;
    GT_VEC(struct gt_otf2_location) locations; /* first each rank's main thread */
    GT_VEC(struct gt_otf2_region) regions;
    GT_VEC(struct gt_otf2_communicator) communicators;
    struct gt_map region_ids;
    struct gt_map communicator_ids;
    uint64_t last_ns;
};

OTF2_RegionRef gt_otf2_region(struct gt_otf2_definitions *all, const struct gt_span *span);
OTF2_CommRef gt_otf2_message_communicator(struct gt_otf2_definitions *all, uint32_t identity);
/* Makes the rank a member. The ranks must come in order. */
OTF2_CommRef gt_otf2_collective_communicator(struct gt_otf2_definitions *all, uint32_t identity,
                                             uint32_t rank);
void gt_otf2_write_definitions(const struct gt_otf2_definitions *all, OTF2_Archive *archive);
void gt_otf2_release_definitions(struct gt_otf2_definitions *all);
