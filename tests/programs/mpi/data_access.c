/* One-sided communication and MPI-IO, on two ranks that do the same. */
#include "scenario.h"

#define PEER (1 - rank)

static void access_between_fences(MPI_Win window)
{
    MPI_Win_fence(0, window);
    COUNTED(MPI_Put, outgoing, 1, MPI_INT, PEER, 0, 1, MPI_INT, window);
    COUNTED(MPI_Put, outgoing, 50, MPI_INT, MPI_PROC_NULL, 0, 50, MPI_INT, window);
    COUNTED(MPI_Get, incoming, 2, MPI_INT, PEER, 10, 2, MPI_INT, window);
    COUNTED(MPI_Accumulate, outgoing, 3, MPI_INT, PEER, 20, 3, MPI_INT, MPI_SUM, window);
    COUNTED(MPI_Get_accumulate, outgoing, 4, MPI_INT, incoming + 10, 4, MPI_INT, PEER, 30, 4,
            MPI_INT, MPI_SUM, window);
    COUNTED(MPI_Get_accumulate, NULL, 0, MPI_DATATYPE_NULL, incoming + 20, 5, MPI_INT, PEER, 40, 5,
            MPI_INT, MPI_NO_OP, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void access_under_lock(MPI_Win window)
{
    MPI_Request requests[4];
    MPI_Win_lock_all(0, window);
    COUNTED(MPI_Rput, outgoing, 6, MPI_INT, PEER, 0, 6, MPI_INT, window, &requests[0]);
    COUNTED(MPI_Rget, incoming, 7, MPI_INT, PEER, 10, 7, MPI_INT, window, &requests[1]);
    COUNTED(MPI_Raccumulate, outgoing, 8, MPI_INT, PEER, 20, 8, MPI_INT, MPI_SUM, window,
            &requests[2]);
    COUNTED(MPI_Rget_accumulate, outgoing, 9, MPI_INT, incoming + 10, 9, MPI_INT, PEER, 30, 9,
            MPI_INT, MPI_SUM, window, &requests[3]);
    MPI_Waitall(COUNT(requests), requests, MPI_STATUSES_IGNORE);
    MPI_Fetch_and_op(outgoing, incoming, MPI_INT, PEER, 40, MPI_SUM, window);
    MPI_Fetch_and_op(NULL, incoming + 1, MPI_INT, PEER, 41, MPI_NO_OP, window);
    MPI_Compare_and_swap(outgoing, outgoing + 1, incoming + 2, MPI_INT, PEER, 42, window);
    MPI_Win_flush(PEER, window);
    MPI_Win_unlock_all(window);
}

static void one_sided(void)
{
    MPI_Win window;
    int *memory;
    COUNTED(MPI_Win_allocate, 400, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
    access_between_fences(window);
    access_under_lock(window);
    MPI_Win_free(&window);
}

static void write_file(MPI_File file)
{
    MPI_Request request;
    MPI_Offset own = (MPI_Offset)200 * rank;
    COUNTED(MPI_File_write_ordered, file, outgoing, 1, MPI_INT, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_write_at, file, own, outgoing, 2, MPI_INT, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_iwrite_at, file, own, outgoing, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_write_at_all_begin, file, own, outgoing, 4, MPI_INT);
    MPI_File_write_at_all_end(file, outgoing, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_write_at_all, file, own, outgoing, 50, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
}

/* The file holds 400 bytes. */
static void read_file(MPI_File file)
{
    MPI_Request request;
    MPI_Status status;
    COUNTED(MPI_File_read, file, incoming, 5, MPI_INT, &status);
    COUNTED(MPI_File_read_all, file, incoming, 6, MPI_INT, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_iread_at, file, 0, incoming, 7, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    COUNTED(MPI_File_read_at, file, 360, incoming, 100, MPI_INT, MPI_STATUS_IGNORE);
}

static void files(void)
{
    MPI_File file;
    MPI_File_open(WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    write_file(file);
    MPI_Barrier(WORLD);
    read_file(file);
    MPI_File_close(&file);
}

int main(int count, char **arguments)
{
    static const struct scenario scenarios[] = { { "one_sided", one_sided }, { "files", files } };
    (void)count;
    return run_in_world(arguments, scenarios, COUNT(scenarios));
}
