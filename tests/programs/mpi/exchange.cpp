// The same calls as exchange.c, some of them from a constructor or a destructor.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <array>
#include <cstdio>
#include <vector>

namespace
{

struct World {
    int rank = 0;

    World() noexcept
    {
        MPI_Init(nullptr, nullptr);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }

    ~World()
    {
        MPI_Barrier(MPI_COMM_WORLD);
        MPI_Finalize();
    }
};

const World world;

} // namespace

int main()
{
    const int rank = world.rank;
    std::vector<double> outgoing(200);
    std::vector<double> incoming(200);
    for (int round = 0; round < 5; round++) {
        std::array<MPI_Request, 2> requests{};
        MPI_Irecv(incoming.data(), 200, MPI_DOUBLE, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD,
                  &requests[0]);
        MPI_Isend(outgoing.data(), 100, MPI_DOUBLE, 1 - rank, 1, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    }

    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    if (rank == 0)
        MPI_Send(outgoing.data(), 7, MPI_DOUBLE, rank, 2, reversed);
    else
        MPI_Recv(incoming.data(), 200, MPI_DOUBLE, rank, MPI_ANY_TAG, reversed, MPI_STATUS_IGNORE);
    MPI_Comm_free(&reversed);

    MPI_Bcast(outgoing.data(), 3, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    int sum = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    std::printf("sum %d\n", sum);
}
