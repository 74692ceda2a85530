! Phases from the Fortran module, around routines whose names the report must spell as here.
module flow
   implicit none
   public
contains
   subroutine relax(seconds)
      real, intent(in) :: seconds
      real :: begin, now
      integer, volatile :: turn
      call cpu_time(begin)
      now = begin
      do while (now - begin < seconds)
         do turn = 1, 200000
         end do
         call cpu_time(now)
      end do
   end subroutine relax
end module flow

! External, as in Fortran 77, because that is the spelling under test.
! allow(C092)
subroutine pcg2ap(seconds)
   use flow
   implicit none
   real, intent(in) :: seconds
   call relax(seconds)
end subroutine pcg2ap

program marks
   use, intrinsic :: iso_fortran_env, only: int64, real64
   use gputrace
   implicit none
   character(len=20) :: padded = "solve"
   integer(int64) :: begin, finish, rate
   integer :: step

   call gputrace_begin("setup")
   call gputrace_end()
   call system_clock(begin, rate)
   call gputrace_begin(padded)
   do step = 1, 3
      write (padded, "(a, i4)") "step", step
      call gputrace_begin(padded)
      call iterate()
      call gputrace_end()
   end do
   call gputrace_end()
   call system_clock(finish)
   print "(a, f12.9)", "solve ", real(finish - begin, real64)/rate
contains
   subroutine iterate()
      call pcg2ap(0.1)
   end subroutine iterate
end program marks
