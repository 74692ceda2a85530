! Times sends to MPI_PROC_NULL from two call sites in turn, 20 frames deep.
!
! Both reach a tracer from the same place in MPI's Fortran binding, so a tracer that remembers
! only the last call path of each return address misses every time.
program call_loop
   use, intrinsic :: iso_fortran_env, only: error_unit, real64
   use mpi
   implicit none

   character(len=32) :: word
   integer :: sends, status, ierror
   real(real64) :: start

   sends = 0
   call get_command_argument(1, word)
   read (word, *, iostat=status) sends
   if (status /= 0 .or. sends < 1 .or. mod(sends, 2) /= 0) then
      write (error_unit, "(a)") "usage: call-loop-fortran EVEN_COUNT"
      stop 2
   end if

   call MPI_Init(ierror)
   start = MPI_Wtime()
   call descend(20)
   print "(a, f16.9)", "seconds ", MPI_Wtime() - start
   call MPI_Finalize(ierror)

contains

   recursive subroutine descend(frames)
      integer, intent(in) :: frames

      if (frames > 1) then
         call descend(frames - 1)
      else
         call send_to_nobody()
      end if
   end subroutine descend

   subroutine send_to_nobody()
      real(real64) :: payload(1)
      integer :: pair

      payload = 0
      do pair = 1, sends/2
         call MPI_Send(payload, 1, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 1, MPI_COMM_WORLD, ierror)
         call MPI_Send(payload, 1, MPI_DOUBLE_PRECISION, MPI_PROC_NULL, 2, MPI_COMM_WORLD, ierror)
      end do
   end subroutine send_to_nobody

end program call_loop
