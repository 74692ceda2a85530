#include "preload/probe/mpi/awaited.h"

#include "common/base/text.h"
#include "preload/probe/mpi/requests.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"

/* One thread's open call, copied. */
struct sighting {
    uint16_t thread;
    const struct gt_mpi_procedure *procedure;
    gt_word handle;
    struct gt_details to;
    struct gt_details from;
};

typedef GT_VEC(struct sighting) sightings;

static struct gt_details copy_side(const struct gt_open_side *side, uint16_t flags)
{
    return (struct gt_details){ .peer = side->peer, .tag = side->tag, .flags = flags };
}

static void sight(struct gt_thread *thread, void *all)
{
    const struct gt_open_arguments *open = &thread->open_arguments;
    uint64_t since = thread->open_since;
    uint32_t path = thread->open_call;
    struct sighting seen = { thread->index, open->procedure, gt_handle(open->handle),
                             copy_side(&open->to, GT_SENDS), copy_side(&open->from, GT_RECEIVES) };
    /* A call that cannot block publishes nothing, and leaves an earlier call's arguments. */
    if (path && seen.procedure && path == thread->open_call && since == thread->open_since &&
        gt_same(gt_names.strings.items[gt_path(path)->name], seen.procedure->callee.name))
        gt_vec_add((sightings *)all, seen);
}

static void add_row(struct gt_facts *facts, uint16_t thread, struct gt_details details,
                    bool is_world_rank)
{
    gt_vec_add(&facts->awaited,
               ((struct gt_awaited_row){
                   .thread = thread,
                   .flags = details.flags & (GT_SENDS | GT_RECEIVES | GT_COLLECTIVE),
                   .group = details.group,
                   .peer = details.peer < 0 ? 0 : (uint64_t)details.peer + 1,
                   .is_world_rank = is_world_rank,
                   .tag = details.tag < 0 ? 0 : (uint64_t)details.tag + 1,
               }));
}

static void add_side(struct gt_facts *facts, uint16_t thread, struct gt_details side,
                     const struct gt_comm *comm)
{
    if (side.flags != GT_COLLECTIVE && side.peer == gt_abi.proc_null)
        return;
    side.group = comm->identity;
    /* The ranks of the other group are in no table. */
    if (comm->is_inter)
        side.peer = GT_ANY;
    add_row(facts, thread, side, comm->is_world);
}

static void add_blocking_call(struct gt_facts *facts, const struct sighting *seen)
{
    const struct gt_mpi_procedure *procedure = seen->procedure;
    struct gt_comm comm;
    if (!gt_comm_peek(seen->handle, &comm))
        return;
    if (procedure->send.peer)
        add_side(facts, seen->thread, seen->to, &comm);
    if (procedure->receive.peer)
        add_side(facts, seen->thread, seen->from, &comm);
    if (procedure->kind == GT_MPI_COLLECTIVE || procedure->kind == GT_MPI_NEW_COMM) {
        struct gt_details part = { .peer = procedure->root ? seen->from.peer : GT_ANY,
                                   .tag = comm.size,
                                   .flags = GT_COLLECTIVE };
        add_side(facts, seen->thread, part, &comm);
    }
}

/* An array of requests is the caller's to free, so all that are pending stand in for it. */
static void add_requests(struct gt_facts *facts, const struct sighting *seen)
{
    struct gt_details pending[GT_MAX_AWAITED];
    const gt_word *only = seen->procedure->request_count ? NULL : &seen->handle;
    size_t count = gt_requests_peek(only, pending, GT_COUNT(pending));
    for (size_t i = 0; i < count; i++)
        add_row(facts, seen->thread, pending[i], true);
}

void gt_note_awaited(void)
{
    sightings all = { 0 };
    gt_drain_visit_threads(sight, &all);
    struct gt_facts *facts = gt_facts_lock();
    facts->awaited.count = 0;
    GT_EACH (seen, &all) {
        if (seen->procedure->kind == GT_MPI_COMPLETE)
            add_requests(facts, seen);
        else
            add_blocking_call(facts, seen);
    }
    gt_comms_describe(&facts->communicators);
    gt_facts_unlock();
    gt_vec_release(&all);
}
