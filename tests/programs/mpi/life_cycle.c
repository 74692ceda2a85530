/* The ways in which MPI starts and ends, on two ranks. */
#include "scenario.h"

#include <time.h>

static char *own_path;

static void start_world(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(WORLD, &rank);
}

static void swap(MPI_Comm comm, int count)
{
    MPI_Comm_rank(comm, &rank);
    MPI_Sendrecv_replace(incoming, count, MPI_INT, 1 - rank, 0, 1 - rank, 0, comm,
                         MPI_STATUS_IGNORE);
}

/* Rank 0 is left waiting for long enough that its open call has been saved. */
static void aborts(void)
{
    start_world();
    swap(WORLD, 3);
    if (rank == 0)
        MPI_Recv(incoming, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
    nanosleep(&(struct timespec){ .tv_sec = 1 }, NULL);
    MPI_Send(outgoing, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Abort(WORLD, 7);
}

/* The one child is also a rank 0. It has messages with itself and with the first rank 0. */
static void spawns(void)
{
    MPI_Comm other_world;
    start_world();
    MPI_Comm_get_parent(&other_world);
    if (other_world == MPI_COMM_NULL) {
        MPI_Comm_spawn(own_path, (char *[]){ "spawns", NULL }, 1, MPI_INFO_NULL, 0, WORLD,
                       &other_world, MPI_ERRCODES_IGNORE);
        swap(WORLD, 3);
    } else {
        MPI_Sendrecv_replace(incoming, 9, MPI_INT, 0, 0, 0, 0, WORLD, MPI_STATUS_IGNORE);
    }
    if (rank == 0)
        MPI_Sendrecv_replace(incoming, 5, MPI_INT, 0, 0, 0, 0, other_world, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&other_world);
    MPI_Finalize();
}

#ifdef HAVE_MPI_4
struct session {
    MPI_Session handle;
    MPI_Comm comm;
};

/* Its communicator has the ranks in the opposite order. */
static struct session start_session(const char *label)
{
    struct session session;
    MPI_Group world;
    MPI_Group reversed;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session.handle);
    MPI_Group_from_session_pset(session.handle, "mpi://WORLD", &world);
    MPI_Group_incl(world, 2, (int[]){ 1, 0 }, &reversed);
    MPI_Comm_create_from_group(reversed, label, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session.comm);
    MPI_Group_free(&reversed);
    MPI_Group_free(&world);
    return session;
}

static void end_session(struct session session)
{
    MPI_Comm_free(&session.comm);
    EXPECT(MPI_Session_finalize(&session.handle) == MPI_SUCCESS);
}

static void two_sessions(void)
{
    struct session first = start_session("first");
    struct session second = start_session("second");
    swap(first.comm, 1);
    swap(second.comm, 2);
    end_session(first);
    swap(second.comm, 4);
    end_session(second);
}

static void session_inside_world(void)
{
    start_world();
    struct session session = start_session("inside");
    swap(session.comm, 1);
    swap(WORLD, 2);
    end_session(session);
    swap(WORLD, 4);
    MPI_Finalize();
}

/* A receive from any rank is pending in the session while the world ends. */
static void world_inside_session(void)
{
    MPI_Request request;
    struct session session = start_session("outside");
    start_world();
    swap(WORLD, 1);
    MPI_Irecv(incoming + 100, 100, MPI_INT, MPI_ANY_SOURCE, 1, session.comm, &request);
    MPI_Finalize();
    MPI_Comm_rank(session.comm, &rank);
    MPI_Send(outgoing, 2, MPI_INT, 1 - rank, 1, session.comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    swap(session.comm, 4);
    end_session(session);
}
#endif

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        { "aborts", aborts },
        { "spawns", spawns },
#ifdef HAVE_MPI_4
        { "two_sessions", two_sessions },
        { "session_inside_world", session_inside_world },
        { "world_inside_session", world_inside_session },
#endif
    };
    (void)count;
    own_path = arguments[0];
    run_named(arguments[1], scenarios, COUNT(scenarios));
    return 0;
}
