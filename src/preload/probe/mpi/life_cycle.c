/* MPI's start and end, in the world model and in sessions. */
#include "preload/probe/mpi/absent.h"
#include "preload/probe/mpi/awaited.h"
#include "preload/probe/mpi/buffers.h"
#include "preload/probe/mpi/communicators.h"
#include "preload/probe/mpi/foreign.h"
#include "preload/probe/mpi/kinds.h"
#include "preload/probe/mpi/lost_errors.h"
#include "preload/probe/process.h"
#include "preload/record/drain.h"
#include "preload/record/facts.h"
#include "preload/record/recorder.h"
#include "preload/record/usage.h"

#include <errno.h>
#include <pthread.h>

_Atomic bool gt_mpi_is_open;

static _Atomic bool is_known;

/* World ranks are those of MPI_COMM_WORLD while there is one, and else of the first session. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_world;
static GT_VEC(gt_word) sessions;

static void identify(void)
{
    static const char problem[] = "this MPI library is not one that gputrace knows";
    gt_mpi_hide_absent();
    if (!gt_process_becomes_rank())
        return;
    if (gt_mpi_identify()) {
        gt_find_foreign_callers();
        gt_keep_errors_of_waitall_as_they_are();
        gt_recorder_on_tick(gt_note_awaited);
        is_known = true;
        return;
    }
    uint32_t text = gt_intern_text(problem);
    gt_facts_lock()->process.mpi_problem_text = text;
    gt_facts_unlock();
    if (gt_process_speaks_for_job())
        gt_say("%s; its calls are forwarded untraced", problem);
}

static bool was_spawned(void)
{
    gt_word parent = 0;
    gt_pmpi.Comm_get_parent(&parent);
    return gt_handle_at(&parent, 0) != gt_abi.comm_null;
}

static bool find_world_group(gt_word *group)
{
    if (has_world)
        return gt_pmpi.Comm_group(gt_abi.comm_world, group) == GT_MPI_SUCCESS;
    int (*from_set)(gt_word, const char *, void *) =
        (int (*)(gt_word, const char *, void *))gt_mpi_find("PMPI_Group_from_session_pset");
    return sessions.count && from_set &&
           from_set(sessions.items[0], "mpi://WORLD", group) == GT_MPI_SUCCESS;
}

static void open_world(void)
{
    gt_word group = 0;
    int size = 1;
    if (!find_world_group(&group))
        return;
    gt_pmpi.Group_size(group, &size);
    gt_communicators_start(group, has_world);
    gt_process_set_rank((uint64_t)gt_own_world_rank, (uint64_t)size, has_world && was_spawned());
    if (has_world)
        gt_note_mpi_cuda_support();
    gt_mpi_is_open = true;
}

static bool ask(const char *question)
{
    int (*query)(int *) = (int (*)(int *))gt_mpi_find(question);
    int answer = 0;
    return query && query(&answer) == GT_MPI_SUCCESS && answer;
}

/* Another tool, or a program that holds its own handle on MPI, can start it behind our back. */
static void catch_up(void)
{
    static const char problem[] = "MPI was started out of gputrace's sight, so its first calls are "
                                  "missing; put libgputrace.so first in LD_PRELOAD";
    pthread_mutex_lock(&lock);
    if (!gt_mpi_is_open && !has_world) {
        has_world = true;
        open_world();
        if (gt_process_speaks_for_job())
            gt_say("%s", problem);
    }
    pthread_mutex_unlock(&lock);
}

bool gt_mpi_prepare(const struct gt_mpi_procedure *procedure)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Atomic bool was_prepared;
    if (was_prepared)
        return is_known;
    int saved_errno = errno;
    bool is_late =
        procedure->kind != GT_MPI_INIT && ask("PMPI_Initialized") && !ask("PMPI_Finalized");
    if (procedure->kind == GT_MPI_INIT || is_late) {
        pthread_once(&once, identify);
        if (is_late && is_known)
            catch_up();
        was_prepared = true;
    }
    errno = saved_errno;
    return is_known;
}

void gt_before_init(struct gt_mpi_call *call)
{
    if (!call->procedure->session)
        gt_drain_lead(call->thread);
}

void gt_after_init(struct gt_mpi_call *call)
{
    uint8_t session = call->procedure->session;
    pthread_mutex_lock(&lock);
    if (session) {
        gt_vec_add(&sessions, gt_handle_behind(call, session));
        gt_mpi_expect_threads();
    }
    has_world |= !session;
    if (!session || !gt_mpi_is_open)
        open_world();
    pthread_mutex_unlock(&lock);
    if (!session)
        gt_usage_restart(call->thread);
}

/* Returns whether our world ranks came from what is ending. */
static bool forget(const struct gt_mpi_call *call)
{
    if (!call->procedure->session) {
        has_world = false;
        return true;
    }
    gt_word ending = gt_handle_behind(call, call->procedure->session);
    GT_EACH (session, &sessions) {
        if (*session == ending) {
            *session = sessions.items[--sessions.count];
            return !has_world && session == sessions.items;
        }
    }
    return false;
}

/* MPI refuses to end a session whose groups are still held. */
static void leave_world(void)
{
    if (sessions.count) {
        gt_communicators_give_up_groups();
        open_world();
    } else {
        gt_mpi_is_open = false;
        gt_communicators_stop();
    }
}

void gt_before_finalize(struct gt_mpi_call *call)
{
    int saved_errno = errno;
    if (!call->procedure->session)
        gt_usage_stop();
    pthread_mutex_lock(&lock);
    if (forget(call))
        leave_world();
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}
