"""100 Jacobi sweeps in CuPy on a strip for each rank, with halos through the host."""

import cupy
import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
sweep = cupy.ElementwiseKernel("T a, T b, T c, T d", "T e", "e = (a + b + c + d) / 4", "sweep")
grid = cupy.zeros((258, 1024))
grid[:, 0] = 1 + world.rank
halo = numpy.empty(1024)
for _ in range(100):
    other = 1 - world.rank
    world.Sendrecv(grid[-2 if other else 1].get(), other, recvbuf=halo, source=other)
    grid[-1 if other else 0].set(halo)
    grid[1:-1, 1:-1] = sweep(grid[:-2, 1:-1], grid[2:, 1:-1], grid[1:-1, :-2], grid[1:-1, 2:])
total = world.reduce(float(grid.get().sum()))
if world.rank == 0:
    print("total", total)
