/* MPI's start and end. */
#include "preload/probe/mpi/communicators.h"
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/process.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"

#include <errno.h>
#include <pthread.h>

_Atomic bool gt_mpi_is_open;

static _Atomic bool is_known;

static void identify(void)
{
    static const char problem[] = "this MPI library is not one that gputrace knows";
    if (!gt_process_becomes_rank())
        return;
    is_known = gt_mpi_identify();
    if (is_known)
        return;
    uint32_t text = gt_intern_text(problem);
    gt_facts_lock()->process.mpi_problem_text = text;
    gt_facts_unlock();
    if (gt_process_speaks_for_job())
        gt_say("%s; its calls are forwarded untraced", problem);
}

void gt_mpi_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    pthread_once(&once, identify);
    errno = saved_errno;
}

bool gt_mpi_is_known(void)
{
    return is_known;
}

void gt_before_init(struct gt_mpi_call *call)
{
    if (!call->procedure->session)
        gt_drain_lead(call->thread);
}

static bool was_spawned(void)
{
    gt_word parent = 0;
    gt_pmpi.Comm_get_parent(&parent);
    return gt_handle_at(&parent, 0) != gt_abi.comm_null;
}

void gt_after_init(struct gt_mpi_call *call)
{
    (void)call;
    gt_word world = 0;
    int level = gt_abi.thread_multiple;
    int rank = 0;
    int size = 1;
    gt_pmpi.Query_thread(&level);
    gt_pmpi.Comm_group(gt_abi.comm_world, &world);
    gt_pmpi.Group_rank(world, &rank);
    gt_pmpi.Group_size(world, &size);
    gt_communicators_start(world, level == gt_abi.thread_multiple);
    gt_process_set_rank((uint64_t)rank, (uint64_t)size, was_spawned());
    gt_mpi_is_open = true;
}

void gt_before_finalize(struct gt_mpi_call *call)
{
    (void)call;
    gt_mpi_is_open = false;
    int saved_errno = errno;
    gt_communicators_stop();
    errno = saved_errno;
}
