/*
 * One rank's part in a message or a collective. A party is settled once both its partner and the
 * call that completed it are known, and a call once all of its parties are.
 */
#pragma once

#include "common/format/event.h"
#include "report/analyse/match/match.h"

struct gt_envelope {
    uint32_t group;
    int32_t source;
    int32_t tag;
};

struct gt_party {
    struct gt_moment posted;
    struct gt_moment partner; /* the posting that it may have waited for */
    struct gt_envelope envelope;
    uint32_t call;  /* that completed it; 0 if none did */
    uint32_t next;  /* in a queue, or among the unused */
    uint32_t path;  /* of the call that posted it */
    uint64_t bytes; /* these two are the sender's, once it is known */
    uint16_t thread;
    bool is_receive;
    bool has_data;
    bool is_complete;
    bool is_matched;
    bool has_partner;
    bool must_wait; /* it cannot end before its partner arrives, as a receive cannot */
};

struct gt_waiting_call {
    struct gt_moment start;
    uint64_t end_ns;
    uint64_t until_ns;
    uint32_t path;
    uint32_t last_partner; /* the rank whose arrival set until_ns */
    uint32_t unsettled;    /* parties; among the unused calls, the next one */
    uint16_t thread;
    bool is_lead;
    bool is_bulky;
};

/* Parties and calls are numbered from 1. */
struct gt_parties {
    const struct gt_run *run;
    struct gt_match_listener listener;
    GT_VEC(struct gt_party) parties;
    GT_VEC(struct gt_waiting_call) calls;
    uint32_t unused_party;
    uint32_t unused_call;
};

/* Follows each party, by its number, for a listener that needs more than when its partner came. */
struct gt_party_listener {
    /* These two happen in the call that was the latest event. */
    void (*on_post)(void *context, uint32_t number, const struct gt_party *party);
    void (*on_complete)(void *context, uint32_t number);
    /* The other end of its message, or the root of its collective. */
    void (*on_partner)(void *context, uint32_t number, uint32_t partner);
    /* All parties of a collective, chained by next, before any is given its root. */
    void (*on_meeting)(void *context, const struct gt_parties *all, uint32_t first);
    /* It has been told of any partner that it has. */
    void (*on_match)(void *context, uint32_t number, bool must_wait);
    void *context;
};

#define GT_TELL_OF_PARTY(all, what, ...)                                                           \
    ((all)->listener.parties                                                                       \
         ? (all)->listener.parties->what((all)->listener.parties->context, __VA_ARGS__)            \
         : (void)0)

static inline struct gt_party *gt_party_at(const struct gt_parties *all, uint32_t party)
{
    return &all->parties.items[party - 1];
}

static inline struct gt_waiting_call *gt_call_at(const struct gt_parties *all, uint32_t call)
{
    return &all->calls.items[call - 1];
}

/* The caller fills it in. */
uint32_t gt_party_new(struct gt_parties *all);
/* A new call stays open until gt_call_release, so that parties can be given to it. */
uint32_t gt_call_add(struct gt_parties *all, size_t rank, const struct gt_event *event);
void gt_call_release(struct gt_parties *all, uint32_t number);

/* Tells the listener that cause came before the end of the call. */
void gt_tell_order(const struct gt_parties *all, struct gt_moment cause,
                   const struct gt_waiting_call *call);

/* After both of these, in either order, the party is gone. partner may be NULL. */
void gt_party_complete(struct gt_parties *all, uint32_t number, uint32_t call);
void gt_party_match(struct gt_parties *all, uint32_t number, const struct gt_moment *partner,
                    bool must_wait);

/* Settles the calls whose partners never came, and frees everything. */
void gt_parties_finish(struct gt_parties *all);
