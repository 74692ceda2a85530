! Stops, as old solvers do, without MPI_Finalize.
program stopping
   use mpi, only: MPI_Init, MPI_Barrier, MPI_COMM_WORLD
   implicit none(type, external)
   integer :: error

   call MPI_Init(error)
   call MPI_Barrier(MPI_COMM_WORLD, error)
   if (command_argument_count() > 0) error stop 6
   stop 5
end program stopping
