! The solver's own timers and, where MARK_PHASES is defined, the same phases marked for gputrace.
module phases
   use, intrinsic :: iso_fortran_env, only: real64
   use mpi
#ifdef MARK_PHASES
   use gputrace
#endif
   implicit none
   private
   public :: begin_phase, end_phase, print_timers

   integer, parameter, public :: phase_setup = 1, phase_step = 2, phase_solve = 3, &
                                 phase_exchange_halo = 4, phase_stencil = 5, phase_update = 6, &
                                 phase_reduce = 7, phase_budget = 8, phase_check = 9
   character(len=*), parameter :: names(*) = [character(len=13) :: "setup", "step", "solve", &
                                              "exchange_halo", "stencil", "update", &
                                              "reduce", "budget", "check"]
   integer, parameter :: depths(*) = [0, 0, 1, 2, 2, 2, 2, 1, 0]

   real(real64) :: began(size(names)), seconds(size(names)) = 0

contains

   subroutine begin_phase(phase)
      integer, intent(in) :: phase

#ifdef MARK_PHASES
      call gputrace_begin(names(phase))
#endif
      began(phase) = MPI_Wtime()
   end subroutine begin_phase

   subroutine end_phase(phase)
      integer, intent(in) :: phase

      seconds(phase) = seconds(phase) + (MPI_Wtime() - began(phase))
#ifdef MARK_PHASES
      call gputrace_end()
#endif
   end subroutine end_phase

   subroutine print_timers()
      integer :: phase

      print "(a)", "seconds on rank 0:"
      do phase = 1, size(names)
         print "(2a, t20, f13.6)", repeat("  ", depths(phase) + 1), names(phase), seconds(phase)
      end do
   end subroutine print_timers

end module phases
