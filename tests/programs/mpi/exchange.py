"""The same calls as exchange.c."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank = world.Get_rank()
outgoing = array("d", [0] * 200)
incoming = array("d", [0] * 200)

for _ in range(5):
    receive = world.Irecv(incoming, MPI.ANY_SOURCE, 1)
    MPI.Request.Waitall([receive, world.Isend([outgoing, 100, MPI.DOUBLE], 1 - rank, 1)])

reversed_world = world.Split(0, -rank)
if rank == 0:
    reversed_world.Send([outgoing, 7, MPI.DOUBLE], rank, 2)
else:
    reversed_world.Recv(incoming, rank, MPI.ANY_TAG)
reversed_world.Free()

world.Bcast([outgoing, 3, MPI.DOUBLE], 1)
total = array("i", [rank + 1])
world.Allreduce(MPI.IN_PLACE, total)
world.Barrier()
print(f"sum {total[0]}\n", end="")
