/*
 * Pairs sends with receives, and the calls of each collective with each other, in one forward
 * pass over all timelines that holds only the operations in flight.
 */
#pragma once

#include "common/format/event.h"
#include "report/analyse/run.h"

/* A moment in one rank's own time. rank is an index into the run's ranks. */
struct gt_moment {
    size_t rank;
    uint64_t ns;
};

/* From the start of the call that sent it to the end of the one that completed its receive. */
struct gt_message {
    struct gt_moment sent;
    struct gt_moment received;
    uint64_t bytes;
    int32_t tag;
    uint16_t sending_thread;
    uint16_t receiving_thread;
};

/* Any function may be NULL. */
struct gt_match_listener {
    /*
     * cause cannot have come after effect, the end of a call, whatever the clocks say. held_ns is
     * that call's length, or 0 if it had so much data to move that its length tells nothing.
     */
    void (*on_order)(void *context, struct gt_moment cause, struct gt_moment effect,
                     uint64_t held_ns);
    /* From its start until until_ns, a call of the lead thread waited for a partner to arrive.
     * partner is an index into the ranks: that of the rank itself where it is not known. */
    void (*on_wait)(void *context, struct gt_moment start, uint64_t until_ns, uint32_t path,
                    size_t partner);
    void (*on_message)(void *context, const struct gt_message *message);
    /* Each event, before it is matched. Returning false ends that rank's timeline. */
    bool (*on_event)(void *context, size_t rank, const struct gt_event *event);
    const struct gt_party_listener *parties;
    bool wants_only_other_clocks; /* messages between ranks of one clock are left unmatched */
    void *context;
};

/* Whether every timeline that there is, is whole. */
bool gt_can_match(const struct gt_run *run);
void gt_match(const struct gt_run *run, struct gt_match_listener listener);
