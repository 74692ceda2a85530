/* Sends, receives and their requests, on two ranks that do the same unless a comment says not. */
#include "scenario.h"

#include <errno.h>

#define PEER (1 - rank)

enum {
    ROOM = 100,
    MODES = 4,
};

static void send_ints(int count, int tag)
{
    COUNTED(MPI_Send, outgoing, count, MPI_INT, PEER, tag, WORLD);
}

static MPI_Request post_receive(int room, int tag)
{
    MPI_Request request;
    COUNTED(MPI_Irecv, incoming + (size_t)ROOM * tag, room, MPI_INT, PEER, tag, WORLD, &request);
    return request;
}

static MPI_Request start_persistent_receive(int room, int tag)
{
    MPI_Request request;
    MPI_Recv_init(incoming + (size_t)ROOM * tag, room, MPI_INT, PEER, tag, WORLD, &request);
    MPI_Start(&request);
    return request;
}

static void attach_buffer(void)
{
    static char buffer[8192];
    MPI_Buffer_attach(buffer, sizeof buffer);
}

/* The message with tag n holds n integers. */
static void send_modes(void)
{
    MPI_Request requests[3 * MODES];
    MPI_Request *sends = &requests[8];
    attach_buffer();
    for (int tag = 1; tag <= 2 * MODES; tag++)
        requests[tag - 1] = post_receive(ROOM, tag);
    MPI_Barrier(WORLD);
    COUNTED(MPI_Send, outgoing, 1, MPI_INT, PEER, 1, WORLD);
    COUNTED(MPI_Bsend, outgoing, 2, MPI_INT, PEER, 2, WORLD);
    COUNTED(MPI_Rsend, outgoing, 3, MPI_INT, PEER, 3, WORLD);
    COUNTED(MPI_Ssend, outgoing, 4, MPI_INT, PEER, 4, WORLD);
    COUNTED(MPI_Isend, outgoing, 5, MPI_INT, PEER, 5, WORLD, &sends[0]);
    COUNTED(MPI_Ibsend, outgoing, 6, MPI_INT, PEER, 6, WORLD, &sends[1]);
    COUNTED(MPI_Irsend, outgoing, 7, MPI_INT, PEER, 7, WORLD, &sends[2]);
    COUNTED(MPI_Issend, outgoing, 8, MPI_INT, PEER, 8, WORLD, &sends[3]);
    MPI_Waitall(COUNT(requests), requests, MPI_STATUSES_IGNORE);
    COUNTED(MPI_Sendrecv, outgoing, 9 + rank, MPI_INT, PEER, 0, incoming, ROOM, MPI_INT, PEER, 0,
            WORLD, MPI_STATUS_IGNORE);
    COUNTED(MPI_Sendrecv_replace, incoming, 11, MPI_INT, PEER, 0, PEER, 0, WORLD,
            MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request receives[MODES];
    MPI_Request sends[MODES];
    attach_buffer();
    for (int tag = 1; tag <= MODES; tag++)
        COUNTED(MPI_Recv_init, incoming + (size_t)ROOM * tag, ROOM, MPI_INT, MPI_ANY_SOURCE, tag,
                WORLD, &receives[tag - 1]);
    COUNTED(MPI_Send_init, outgoing, 1, MPI_INT, PEER, 1, WORLD, &sends[0]);
    COUNTED(MPI_Bsend_init, outgoing, 2, MPI_INT, PEER, 2, WORLD, &sends[1]);
    COUNTED(MPI_Rsend_init, outgoing, 3, MPI_INT, PEER, 3, WORLD, &sends[2]);
    COUNTED(MPI_Ssend_init, outgoing, 4, MPI_INT, PEER, 4, WORLD, &sends[3]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(MODES, receives);
        MPI_Barrier(WORLD);
        for (int mode = 0; mode < MODES; mode++)
            MPI_Start(&sends[mode]);
        MPI_Waitall(MODES, sends, MPI_STATUSES_IGNORE);
        MPI_Waitall(MODES, receives, MPI_STATUSES_IGNORE);
    }
    /* They are inactive, so nothing arrives. */
    MPI_Waitall(MODES, receives, MPI_STATUSES_IGNORE);
    for (int mode = 0; mode < MODES; mode++) {
        MPI_Request_free(&sends[mode]);
        MPI_Request_free(&receives[mode]);
    }
}

/* Small sends finish at once and share a handle, and each receive is given the last one's. */
static void shared_handles(void)
{
    MPI_Request sends[20];
    for (int i = 0; i < COUNT(sends); i++)
        MPI_Isend(outgoing, i + 1, MPI_INT, PEER, 0, WORLD, &sends[i]);
    for (int i = 0; i < COUNT(sends); i++) {
        MPI_Request receive = post_receive(ROOM, 0);
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(COUNT(sends), sends, MPI_STATUSES_IGNORE);
}

static void freed_requests(void)
{
    MPI_Request request;
    MPI_Isend(outgoing, 3, MPI_INT, PEER, 0, WORLD, &request);
    MPI_Request_free(&request);
    request = start_persistent_receive(ROOM, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);

    MPI_Send_init(outgoing, 50, MPI_INT, PEER, 0, WORLD, &request);
    MPI_Request_free(&request);
    /* This is likely to get the same handle, and must not inherit the message. */
    MPI_Send_init(outgoing, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

/* Each of these returns whether any request was left, which MPI_UNDEFINED denies. */

static int wait_any(MPI_Request *requests)
{
    int index;
    MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
    return index != MPI_UNDEFINED;
}

static int test_any(MPI_Request *requests)
{
    int index;
    int is_done;
    MPI_Testany(3, requests, &index, &is_done, MPI_STATUS_IGNORE);
    return !is_done || index != MPI_UNDEFINED;
}

static int wait_some(MPI_Request *requests)
{
    int done;
    int indices[3];
    MPI_Status statuses[3];
    MPI_Waitsome(3, requests, &done, indices, statuses);
    return done != MPI_UNDEFINED;
}

static int test_some(MPI_Request *requests)
{
    int done;
    int indices[3];
    MPI_Testsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
    return done != MPI_UNDEFINED;
}

static int test_all(MPI_Request *requests)
{
    int is_done;
    MPI_Testall(3, requests, &is_done, MPI_STATUSES_IGNORE);
    return !is_done;
}

static void any_and_some(void)
{
    int (*const ways[])(MPI_Request *) = { wait_any, test_any, wait_some, test_some, test_all };
    for (int way = 0; way < COUNT(ways); way++) {
        MPI_Request requests[] = { MPI_REQUEST_NULL, post_receive(ROOM, 1),
                                   start_persistent_receive(ROOM, 2) };
        send_ints(7, 2);
        send_ints(3, 1);
        while (ways[way](requests))
            continue;
        MPI_Request_free(&requests[2]);
    }
}

static void print_error_class(const char *what, int result)
{
    int class;
    MPI_Error_class(result, &class);
    if (rank == 0)
        printf("%s %d\n", what, class);
}

static void bad_arguments(void)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    print_error_class("rank", MPI_Send(outgoing, 1, MPI_INT, 99, 0, WORLD));
    print_error_class("type", MPI_Send(outgoing, 1, MPI_DATATYPE_NULL, PEER, 0, WORLD));
    print_error_class("comm", MPI_Isend(outgoing, 1, MPI_INT, PEER, 0, MPI_COMM_NULL, &request));
    print_error_class("count", MPI_Bcast(outgoing, -1, MPI_INT, 0, WORLD));
    print_error_class("request", MPI_Wait(NULL, MPI_STATUS_IGNORE));
    print_error_class("requests", MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
    print_error_class("free", MPI_Comm_free(&(MPI_Comm){ MPI_COMM_NULL }));
}

/* The third receive is too small. All the messages are in before the wait. */
static void fail_one_receive(const char *label, MPI_Status *statuses)
{
    MPI_Request requests[] = { post_receive(ROOM, 1), start_persistent_receive(ROOM, 2),
                               post_receive(1, 3), post_receive(ROOM, 4) };
    for (int tag = 1; tag <= COUNT(requests); tag++)
        send_ints(10 * tag, tag);
    MPI_Sendrecv(outgoing, 0, MPI_INT, PEER, 0, incoming, 0, MPI_INT, PEER, 0, WORLD,
                 MPI_STATUS_IGNORE);
    print_error_class(label, MPI_Waitall(COUNT(requests), requests, statuses));
    /* MPI may have left this one pending. */
    MPI_Wait(&requests[3], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[1]);
}

static void error_in_status(void)
{
    MPI_Status statuses[4];
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    fail_one_receive("kept", statuses);
    fail_one_receive("ignored", MPI_STATUSES_IGNORE);
}

static void cancelled_receive(void)
{
    MPI_Request request = post_receive(ROOM, 1);
    send_ints(5, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    request = post_receive(ROOM, 2);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 sends to the right and rank 1 receives from the left, as at the ends of a row. */
static void no_process(void)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Send(outgoing, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(incoming, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(outgoing, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(incoming, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(incoming, 5, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Sendrecv(outgoing, 6, MPI_INT, rank == 0 ? 1 : MPI_PROC_NULL, 0, incoming, ROOM, MPI_INT,
                 rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
}

static void matched_receives(void)
{
    MPI_Message first;
    MPI_Message second;
    MPI_Request request;
    send_ints(3, 1);
    send_ints(5, 2);
    MPI_Probe(PEER, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, 1, WORLD, &first, MPI_STATUS_IGNORE);
    int is_there;
    MPI_Improbe(PEER, MPI_ANY_TAG, WORLD, &is_there, &second, MPI_STATUS_IGNORE);
    EXPECT(is_there);
    COUNTED(MPI_Imrecv, incoming, ROOM, MPI_INT, &second, &request);
    COUNTED(MPI_Mrecv, incoming + ROOM, ROOM, MPI_INT, &first, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void freed_while_pending(void)
{
    MPI_Request requests[2];
    MPI_Datatype strided;
    MPI_Comm reversed = reversed_world();
    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(incoming, 9, strided, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
    MPI_Send_init(outgoing, 4, strided, rank, 0, reversed, &requests[1]);
    MPI_Type_free(&strided);
    MPI_Start(&requests[1]);
    MPI_Comm_free(&reversed);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[1]);
}

static void failed_polls(void)
{
    int is_done;
    MPI_Request request = post_receive(ROOM, 1);
    for (int poll = 0; poll < 20000; poll++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    for (int poll = 0; poll < 10000; poll++) {
        MPI_Iprobe(PEER, 2, WORLD, &is_done, MPI_STATUS_IGNORE);
        MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    send_ints(5, 1);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Rank 0 sends 2049 MiB. Every item of the type lies on the same MiB, so memory stays small. */
static void huge_message(void)
{
    static char mebibyte[1 << 20];
    MPI_Datatype block;
    MPI_Datatype overlapping;
    MPI_Type_contiguous(sizeof mebibyte, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, 0, &overlapping);
    MPI_Type_commit(&overlapping);
    if (rank == 0)
        MPI_Send(mebibyte, 2049, overlapping, 1, 0, WORLD);
    else
        MPI_Recv(mebibyte, 2049, overlapping, 0, 0, WORLD, MPI_STATUS_IGNORE);
    /* With one rank nothing is copied, so the size costs no time. */
    MPI_Bcast(mebibyte, 9000, overlapping, 0, MPI_COMM_SELF);
#ifdef LARGE
    MPI_Bcast_c(mebibyte, ((MPI_Count)1 << 32) + 1, MPI_BYTE, 0, MPI_COMM_SELF);
#endif
    MPI_Type_free(&overlapping);
    MPI_Type_free(&block);
}

struct owned {
    MPI_Comm comm;
    MPI_Request request;
};

static int free_owned(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key;
    (void)state;
    struct owned *owned = value;
    MPI_Barrier(comm);
    MPI_Request_free(&owned->request);
    return MPI_Comm_free(&owned->comm);
}

static int duplicate_world(MPI_Comm comm, int key, void *state, void *value, void *copy, int *keep)
{
    (void)comm;
    (void)key;
    (void)value;
    (void)copy;
    *keep = 0;
    return MPI_Comm_dup(WORLD, state);
}

/* As a library does that keeps objects of its own on the program's communicator. */
static void free_in_callback(MPI_Comm outer)
{
    int key;
    struct owned owned = { .comm = reversed_world() };
    MPI_Send_init(outgoing, 50, MPI_INT, PEER, 0, WORLD, &owned.request);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_owned, &key, NULL);
    MPI_Comm_set_attr(outer, key, &owned);
    MPI_Comm_free(&outer);
}

/* The handles that were freed in one callback are given out again, one of them in another. */
static void callbacks(void)
{
    int key;
    MPI_Comm outer;
    MPI_Comm made[2];
    MPI_Request request;
    MPI_Comm_dup(WORLD, &outer);
    free_in_callback(outer);
    MPI_Send_init(outgoing, 50, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);

    MPI_Comm_create_keyval(duplicate_world, MPI_COMM_NULL_DELETE_FN, &key, &made[0]);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_dup(MPI_COMM_SELF, &made[1]);
    MPI_Sendrecv_replace(incoming, 2, MPI_INT, PEER, 0, PEER, 0, made[0], MPI_STATUS_IGNORE);
}

static void keeps_errno(void)
{
    errno = EDOM;
    MPI_Send(outgoing, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    EXPECT(errno == EDOM);
}

#ifdef HAVE_MPI_4
/* Rank 0 sends 4 partitions of 6 integers, twice. */
static void partitioned(void)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Psend_init(outgoing, 4, 6, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    else
        MPI_Precv_init(incoming, 4, 6, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        if (rank == 0) {
            MPI_Pready(0, request);
            MPI_Pready_range(1, 2, request);
            MPI_Pready_list(1, (int[]){ 3 }, request);
        }
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void immediate_exchange(void)
{
    MPI_Request request;
    COUNTED(MPI_Isendrecv, outgoing, 9 + rank, MPI_INT, PEER, 0, incoming, 9 + PEER, MPI_INT, PEER,
            0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    COUNTED(MPI_Isendrecv_replace, incoming, 11, MPI_INT, PEER, 0, PEER, 0, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = {
        { "send_modes", send_modes },
        { "persistent", persistent },
        { "shared_handles", shared_handles },
        { "freed_requests", freed_requests },
        { "any_and_some", any_and_some },
        { "bad_arguments", bad_arguments },
        { "error_in_status", error_in_status },
        { "cancelled_receive", cancelled_receive },
        { "no_process", no_process },
        { "matched_receives", matched_receives },
        { "freed_while_pending", freed_while_pending },
        { "failed_polls", failed_polls },
        { "huge_message", huge_message },
        { "callbacks", callbacks },
        { "keeps_errno", keeps_errno },
#ifdef HAVE_MPI_4
        { "partitioned", partitioned },
        { "immediate_exchange", immediate_exchange },
#endif
    };
    (void)count;
    return run_in_world(arguments, scenarios, COUNT(scenarios));
}
