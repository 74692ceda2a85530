/*
 * A serial stub with handles of its own, and with -DPROGRAM a program that uses it. With
 * -DPROFILING it has PMPI_ names too, as a real MPI that we do not know would.
 */
#include <stdio.h>

int MPI_Init(int *count, char ***arguments);
int MPI_Allreduce(const void *from, void *to, int count, short type, short operation, short comm);
int MPI_Recv(void *to, int count, short type, int peer, int tag, short comm, void *status);
int MPI_Finalize(void);

#ifdef PROGRAM
int main(void)
{
    int given = 42;
    int sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Allreduce(&given, &sum, 1, 7, 8, 9);
    printf("sum %d\n", sum);
    printf("result %d\n", MPI_Recv(&sum, 1, 7, 0, 0, 9, NULL));
    return MPI_Finalize();
}
#else
int MPI_Init(int *count, char ***arguments)
{
    return count || arguments;
}

int MPI_Allreduce(const void *from, void *to, int count, short type, short operation, short comm)
{
    if (count == 1 && type == 7 && operation == 8 && comm == 9)
        *(int *)to = *(const int *)from;
    return 0;
}

/* The result tells whether the status came through as it was given. */
int MPI_Recv(void *to, int count, short type, int peer, int tag, short comm, void *status)
{
    return to && !status ? count + type + peer + tag + comm : -1;
}

int MPI_Finalize(void)
{
    return 0;
}
#endif

#ifdef PROFILING
int PMPI_Get_library_version(char *version, int *length)
{
    *length = snprintf(version, 64, "Strange MPI 1.0");
    return 0;
}

static int must_not_be_called(void)
{
    return puts("an MPI that is not known was queried");
}

#define QUERY(name) int PMPI_##name(void) __attribute__((alias("must_not_be_called")))
QUERY(Cart_shift);
QUERY(Cartdim_get);
QUERY(Comm_get_parent);
QUERY(Comm_group);
QUERY(Comm_rank);
QUERY(Comm_remote_group);
QUERY(Comm_size);
QUERY(Comm_test_inter);
QUERY(Dist_graph_neighbors_count);
QUERY(Get_elements_x);
QUERY(Graph_neighbors_count);
QUERY(Group_free);
QUERY(Group_rank);
QUERY(Group_size);
QUERY(Group_translate_ranks);
QUERY(Query_thread);
QUERY(Test_cancelled);
QUERY(Topo_test);
QUERY(Type_get_true_extent_x);
QUERY(Type_size_x);
#endif
