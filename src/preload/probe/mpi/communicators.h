/*
 * What we know of each communicator. Its identity is worked out from its parent, its place in
 * the order of creation and its members, so all of its ranks agree without a message.
 */
#pragma once

#include "common/format/snapshot.h"
#include "preload/probe/mpi/abi.h"

struct gt_comm {
    _Atomic uint32_t references;
    uint32_t identity;
    uint32_t children; /* made from it so far */
    int rank;
    int size;
    int peer_count; /* the remote group's size on an intercommunicator, else size */
    bool is_inter;
    bool is_world;
    gt_word peer_group;            /* 0 once every peer has been looked up, and it has been freed */
    _Atomic int32_t world_ranks[]; /* by peer: 0 until looked up, then its world rank + 2 */
};

/* Takes over the group that defines world ranks. */
void gt_communicators_start(gt_word world_group, bool has_comm_world);
/*
 * For when the world or a session ends and another goes on. We cannot tell whose each group is, so
 * every world rank is looked up now, and all of them are freed.
 */
void gt_communicators_give_up_groups(void);
void gt_communicators_stop(void);

/* Guards the tables of communicators and requests, where threads may call MPI at once. */
extern bool gt_mpi_has_threads;
void gt_mpi_expect_threads(void);
void gt_mpi_lock(void);
void gt_mpi_unlock(void);

struct gt_comm *gt_comm_find_slow(gt_word handle);
extern struct gt_comm *gt_comm_world; /* NULL in a program that has only sessions */
extern int gt_own_world_rank;

/* Valid while the program holds the handle. NULL only when memory has run out. */
static inline struct gt_comm *gt_comm_find(gt_word handle)
{
    return handle == gt_abi.comm_world && gt_comm_world ? gt_comm_world : gt_comm_find_slow(handle);
}

/* These two are for the fold thread: they make no MPI call. The copy lacks the world ranks. */
bool gt_comm_peek(gt_word handle, struct gt_comm *copy);
void gt_comms_describe(gt_comm_rows *rows);

/* A pending receive holds its communicator, which the program may free meanwhile. */
struct gt_comm *gt_comm_hold(struct gt_comm *comm);
/* Asks MPI nothing, so the handle may be junk. NULL also for the world, which needs no holding. */
struct gt_comm *gt_comm_hold_if_known(gt_word handle);
void gt_comm_drop(struct gt_comm *comm);

/* A peer's rank in MPI_COMM_WORLD, or GT_NO_PEER. */
int32_t gt_world_rank(struct gt_comm *comm, int peer);
