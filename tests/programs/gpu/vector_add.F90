! Adds two vectors of 50 million numbers by OpenACC, by OpenMP target, or on the host.
program vector_add
   implicit none
   integer, parameter :: n = 50000000
   real, allocatable :: a(:), b(:), c(:)

   allocate (a(n), source=1.0)
   allocate (b(n), source=2.0)
   allocate (c(n), source=0.0)
   call add_as_often_as_asked()
   print "(a, f4.1)", "last ", c(n)

contains

   subroutine add(a, b, c)
      real, intent(in) :: a(n), b(n)
      real, intent(out) :: c(n)
      integer :: i

#ifdef _OPENACC
      !$acc parallel loop copyin(a, b) copyout(c)
#else
      !$omp target teams distribute parallel do simd map(to: a, b) map(from: c)
#endif
      do i = 1, n
         c(i) = a(i) + b(i)
      end do
   end subroutine add

   subroutine add_as_often_as_asked()
      character(16) :: argument
      integer :: times, i

      times = 1
      if (command_argument_count() > 0) then
         call get_command_argument(1, argument)
         read (argument, *) times
      end if
      do i = 1, times
         call add(a, b, c)
      end do
   end subroutine add_as_often_as_asked

end program vector_add
