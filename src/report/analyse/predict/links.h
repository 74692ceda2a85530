/* Ties the MPI calls of a replay to each other, as the matcher finds their partners. */
#pragma once

#include "report/analyse/match/parties.h"
#include "report/analyse/predict/actor.h"

/* MPI_Init and MPI_Finalize, which are barriers in all but name. */
struct gt_gathering {
    GT_VEC(struct gt_link *) links;
};

struct gt_links {
    GT_VEC(struct gt_link *) by_party;
    struct gt_gathering gatherings[2];
    struct gt_action *action; /* the call that the matcher is at, or NULL if that is not replayed */
};

/* Its context is a gt_links. */
struct gt_party_listener gt_links_listener(struct gt_links *links);
void gt_links_take_call(struct gt_links *links, const struct gt_actor *actor,
                        struct gt_action *action);
void gt_links_release(struct gt_links *links);

/*
 * Moves the lead thread from the call's start to its end, or returns false if a partner has yet
 * to be replayed. With is_forced, it goes on without those.
 */
bool gt_replay_mpi_call(struct gt_actor *actor, struct gt_action *action, bool is_forced);
void gt_action_release(struct gt_action *action);
