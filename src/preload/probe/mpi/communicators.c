#include "preload/probe/mpi/communicators.h"

#include "preload/probe/mpi/kinds.h"

#include <errno.h>
#include <pthread.h>

/* The children of one call share no member. Without a parent, only members tell groups apart. */
enum {
    BOTH_ENDS = 2,
    MANY_MEMBERS = 256,
};

struct gt_comm *gt_comm_world;
int gt_own_world_rank;
bool gt_mpi_has_threads;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Held to change by_handle, even where MPI has one thread, and by the fold thread to read it. */
static pthread_mutex_t peek_lock = PTHREAD_MUTEX_INITIALIZER;
static gt_word world_group;
static struct gt_map by_handle;
static struct gt_map times_made; /* by members, for communicators that no parent counts */

void gt_mpi_expect_threads(void)
{
    gt_mpi_has_threads = true;
}

void gt_mpi_lock(void)
{
    if (gt_mpi_has_threads)
        pthread_mutex_lock(&lock);
}

void gt_mpi_unlock(void)
{
    if (gt_mpi_has_threads)
        pthread_mutex_unlock(&lock);
}

static int32_t translate(gt_word group, int rank)
{
    int world_rank = GT_MPI_UNDEFINED;
    gt_pmpi.Group_translate_ranks(group, 1, &rank, world_group, &world_rank);
    return world_rank < 0 ? GT_NO_PEER : world_rank;
}

/* One peer at a time: translating a whole group takes time that grows with its square. */
int32_t gt_world_rank(struct gt_comm *comm, int peer)
{
    if (peer < 0 || peer >= comm->peer_count)
        return GT_NO_PEER;
    if (comm->is_world)
        return peer;
    int32_t stored = atomic_load_explicit(&comm->world_ranks[peer], memory_order_relaxed);
    if (!stored) {
        stored = translate(comm->peer_group, peer) + 2;
        atomic_store_explicit(&comm->world_ranks[peer], stored, memory_order_relaxed);
    }
    return stored - 2;
}

/* Of members spaced evenly from the first to the last. */
static uint64_t hash_group(gt_word group, int most_members)
{
    int size = 1;
    gt_pmpi.Group_size(group, &size);
    int64_t gaps = size < most_members ? size - 1 : most_members - 1;
    uint64_t hash = gt_hash_pair((uint64_t)translate(group, 0), (uint64_t)size);
    for (int64_t i = 1; i <= gaps; i++)
        hash = gt_hash_pair(hash, (uint64_t)translate(group, (int)(i * (size - 1) / gaps)));
    return hash;
}

/* The same on both sides of an intercommunicator. */
static uint64_t hash_members(gt_word handle, const struct gt_comm *comm, int most_members)
{
    uint64_t hash = hash_group(comm->peer_group, most_members);
    gt_word local = 0;
    if (comm->is_inter && gt_pmpi.Comm_group(handle, &local) == GT_MPI_SUCCESS) {
        hash += hash_group(local, most_members);
        gt_pmpi.Group_free(&local);
    }
    return hash;
}

static struct gt_comm *describe(gt_word handle)
{
    int is_inter = 0;
    int peer_count = 0;
    gt_word group = 0;
    gt_pmpi.Comm_test_inter(handle, &is_inter);
    (is_inter ? gt_pmpi.Comm_remote_group : gt_pmpi.Comm_group)(handle, &group);
    gt_pmpi.Group_size(group, &peer_count);
    struct gt_comm *comm = calloc(1, sizeof *comm + peer_count * sizeof comm->world_ranks[0]);
    if (!comm) {
        gt_pmpi.Group_free(&group);
        return NULL;
    }
    comm->references = 1;
    comm->peer_count = peer_count;
    comm->peer_group = group;
    comm->is_inter = is_inter;
    comm->is_world = handle == gt_abi.comm_world;
    gt_pmpi.Comm_rank(handle, &comm->rank);
    gt_pmpi.Comm_size(handle, &comm->size);
    return comm;
}

struct gt_comm *gt_comm_hold(struct gt_comm *comm)
{
    if (comm && !comm->is_world)
        comm->references++;
    return comm;
}

struct gt_comm *gt_comm_hold_if_known(gt_word handle)
{
    if (handle == gt_abi.comm_world)
        return NULL;
    gt_mpi_lock();
    struct gt_comm *comm =
        gt_comm_hold((struct gt_comm *)(uintptr_t)gt_map_get(&by_handle, handle));
    gt_mpi_unlock();
    return comm;
}

static void free_group(gt_word *group)
{
    if (*group)
        gt_pmpi.Group_free(group);
    *group = 0;
}

void gt_comm_drop(struct gt_comm *comm)
{
    if (comm && !comm->is_world && --comm->references == 0) {
        free_group(&comm->peer_group);
        free(comm);
    }
}

static void put_in_table(gt_word handle, struct gt_comm *comm)
{
    pthread_mutex_lock(&peek_lock);
    gt_map_set(&by_handle, handle, (uintptr_t)comm);
    pthread_mutex_unlock(&peek_lock);
}

bool gt_comm_peek(gt_word handle, struct gt_comm *copy)
{
    pthread_mutex_lock(&peek_lock);
    const struct gt_comm *comm = (struct gt_comm *)(uintptr_t)gt_map_get(&by_handle, handle);
    if (comm)
        *copy = (struct gt_comm){ .identity = comm->identity,
                                  .size = comm->size,
                                  .is_inter = comm->is_inter,
                                  .is_world = comm->is_world };
    pthread_mutex_unlock(&peek_lock);
    return comm != NULL;
}

void gt_comms_describe(gt_comm_rows *rows)
{
    const size_t max_rows = 256;
    rows->count = 0;
    pthread_mutex_lock(&peek_lock);
    GT_EACH (slot, &by_handle.slots) {
        const struct gt_comm *comm = (struct gt_comm *)(uintptr_t)slot->value;
        if (comm && !comm->is_inter && rows->count < max_rows)
            gt_vec_add(rows, ((struct gt_comm_row){ comm->identity, (uint64_t)comm->rank }));
    }
    pthread_mutex_unlock(&peek_lock);
}

static void set_handle(gt_word handle, struct gt_comm *comm)
{
    gt_mpi_lock();
    struct gt_comm *replaced = (struct gt_comm *)(uintptr_t)gt_map_get(&by_handle, handle);
    put_in_table(handle, comm);
    gt_mpi_unlock();
    gt_comm_drop(replaced);
}

struct gt_comm *gt_comm_find_slow(gt_word handle)
{
    gt_mpi_lock();
    struct gt_comm *comm = (struct gt_comm *)(uintptr_t)gt_map_get(&by_handle, handle);
    /* One that we did not see made: MPI_COMM_WORLD, MPI_COMM_SELF or a parent. */
    if (!comm && (comm = describe(handle)) != NULL) {
        comm->identity = (uint32_t)hash_members(handle, comm, BOTH_ENDS);
        put_in_table(handle, comm);
    }
    gt_mpi_unlock();
    return comm;
}

static uint64_t count_members(uint64_t key)
{
    gt_mpi_lock();
    uint64_t count = gt_map_get(&times_made, key) + 1;
    gt_map_set(&times_made, key, count);
    gt_mpi_unlock();
    return gt_hash_pair(key, count);
}

void gt_after_new_comm(struct gt_mpi_call *call)
{
    const struct gt_mpi_procedure *procedure = call->procedure;
    gt_word made = gt_handle_behind(call, procedure->new_comm);
    gt_word source = procedure->comm ? gt_handle_argument(call, procedure->comm) : 0;
    struct gt_comm *parent = source ? gt_comm_find(source) : NULL;
    uint64_t origin = 0;
    if (parent) {
        origin = gt_hash_pair(parent->identity, parent->children++);
        gt_after_collective(call);
    }
    if (made == gt_abi.comm_null)
        return;

    /* A copy that is made without blocking may not be asked about yet, but its parent may. */
    gt_word twin = procedure->request ? source : made;
    struct gt_comm *comm = describe(twin);
    if (comm) {
        uint64_t members = hash_members(twin, comm, parent ? BOTH_ENDS : MANY_MEMBERS);
        comm->identity =
            (uint32_t)(parent ? gt_hash_pair(origin, members) : count_members(members));
        comm->is_world = false;
    }
    set_handle(made, comm);
}

/* Before the call, because afterwards another thread may be given the same handle. */
void gt_before_free_comm(struct gt_mpi_call *call)
{
    int saved_errno = errno;
    gt_word handle = gt_handle_behind(call, call->procedure->comm);
    if (handle != gt_abi.comm_world)
        set_handle(handle, NULL);
    errno = saved_errno;
}

void gt_communicators_start(gt_word group, bool has_comm_world)
{
    int level = gt_abi.thread_multiple;
    if (has_comm_world)
        gt_pmpi.Query_thread(&level);
    if (level == gt_abi.thread_multiple)
        gt_mpi_expect_threads();
    gt_word replaced = world_group;
    world_group = group;
    free_group(&replaced);
    gt_pmpi.Group_rank(group, &gt_own_world_rank);
    gt_comm_world = has_comm_world ? gt_comm_find_slow(gt_abi.comm_world) : NULL;
}

void gt_communicators_give_up_groups(void)
{
    gt_mpi_lock();
    GT_EACH (slot, &by_handle.slots) {
        struct gt_comm *comm = (struct gt_comm *)(uintptr_t)slot->value;
        if (!comm)
            continue;
        for (int peer = 0; peer < comm->peer_count; peer++)
            gt_world_rank(comm, peer);
        free_group(&comm->peer_group);
    }
    gt_mpi_unlock();
}

/* Some MPIs report the handles that are still held at the end. */
void gt_communicators_stop(void)
{
    GT_EACH (slot, &by_handle.slots)
        if (slot->value)
            free_group(&((struct gt_comm *)(uintptr_t)slot->value)->peer_group);
    pthread_mutex_lock(&peek_lock);
    gt_map_clear(&by_handle);
    pthread_mutex_unlock(&peek_lock);
    free_group(&world_group);
    gt_comm_world = NULL;
}
