! What differs from C: sentinels in common blocks, indices from 1, strings and array sections.
program fortran_cases
#include "binding.inc"
   integer, asynchronous :: outgoing(40) = 0, incoming(40), unmatched(1)
   integer :: rank

   call MPI_Init(ONLY_IERROR)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
   call gather_in_place()
   call wait_for_second_request()
   call send_array_section()
   call write_named_file()
   call MPI_Finalize(ONLY_IERROR)

contains

   subroutine gather_in_place()
      incoming = rank
      call MPI_Allgather(MPI_IN_PLACE, 999, MPI_DATATYPE_NULL, incoming, 3, MPI_INTEGER, &
                         MPI_COMM_WORLD IERROR)
      if (any(incoming(1:6) /= [0, 0, 0, 1, 1, 1])) error stop 'wrong values gathered'
   end subroutine

   subroutine wait_for_second_request()
      HANDLE(MPI_Request) :: requests(2)
      integer :: which

      call MPI_Recv_init(unmatched, 1, MPI_INTEGER, 1 - rank, 9, MPI_COMM_WORLD, requests(1) IERROR)
      call MPI_Start(requests(1) IERROR)
      call MPI_Irecv(incoming, 40, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, requests(2) IERROR)
      call MPI_Send(outgoing, 11, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD IERROR)
      call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE IERROR)
      print '(a, i0)', 'index ', which
      call MPI_Cancel(requests(1) IERROR)
      call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
      call MPI_Request_free(requests(1) IERROR)
   end subroutine

   subroutine send_array_section()
      call MPI_Sendrecv(outgoing(1:40:4), 10, MPI_INTEGER, 1 - rank, 2, incoming, 40, MPI_INTEGER, &
                        1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR)
   end subroutine

   subroutine write_named_file()
      character(len=30) :: padded_name = 'fortran.dat'
      HANDLE(MPI_File) :: file

      call MPI_File_open(MPI_COMM_WORLD, padded_name, MPI_MODE_CREATE + MPI_MODE_WRONLY, &
                         MPI_INFO_NULL, file IERROR)
      call MPI_File_set_view(file, int(20*rank, MPI_OFFSET_KIND), MPI_INTEGER, MPI_INTEGER, &
                             'native', MPI_INFO_NULL IERROR)
      call MPI_File_write_all(file, outgoing, 5, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
      call MPI_File_close(file IERROR)
   end subroutine

end program
