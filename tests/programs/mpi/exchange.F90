! The same calls as exchange.c.
program exchange
#include "binding.inc"
   double precision, asynchronous :: outgoing(200) = 0, incoming(200)
   integer :: rank, round, total(1)
   HANDLE(MPI_Request) :: requests(2)
   HANDLE(MPI_Comm) :: reversed

   call MPI_Init(ONLY_IERROR)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
   do round = 1, 5
      call MPI_Irecv(incoming, 200, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &
                     requests(1) IERROR)
      call MPI_Isend(outgoing, 100, MPI_DOUBLE_PRECISION, 1 - rank, 1, MPI_COMM_WORLD, &
                     requests(2) IERROR)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE IERROR)
   end do

   call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed IERROR)
   if (rank == 0) then
      call MPI_Send(outgoing, 7, MPI_DOUBLE_PRECISION, rank, 2, reversed IERROR)
   else
      call MPI_Recv(incoming, 200, MPI_DOUBLE_PRECISION, rank, MPI_ANY_TAG, reversed, &
                    MPI_STATUS_IGNORE IERROR)
   end if
   call MPI_Comm_free(reversed IERROR)

   call MPI_Bcast(outgoing, 3, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD IERROR)
   total = rank + 1
   call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
   call MPI_Barrier(MPI_COMM_WORLD IERROR)
   print '(a, i0)', 'sum ', total
   call MPI_Finalize(ONLY_IERROR)
end program
