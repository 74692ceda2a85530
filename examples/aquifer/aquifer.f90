! Transient groundwater flow to a well in a confined aquifer, in the manner of MODFLOW-2000.
!
! Each implicit time step is solved by conjugate gradients, on a GPU where there is one. The exit
! status is 1 if the heads differ from the analytic solution, and 2 for wrong usage.
program aquifer
   use, intrinsic :: iso_fortran_env, only: error_unit
   use mpi
   use analytic, only: borehole_error
   use faults, only: fault_names, plant, serial_output
   use flow, only: allocate_flow, borehole_heads, on_gpu, sum_heads
   use grid
   use output, only: save_heads
   use phases
   use solver, only: solve_heads
   implicit none

   character(len=*), parameter :: usage = &
      "usage: aquifer [--no-timers] [--fault NAME]... [NX NY NZ [STEPS]]"
   integer :: steps = 25, ierror
   logical :: show_timers = .true., correct

   call MPI_Init(ierror)
   call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
   call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
   call read_arguments()
   call set_up()
   call run_time_steps()
   call check_heads()
   if (rank == 0 .and. show_timers) call print_timers()
   call MPI_Finalize(ierror)
   if (.not. correct) stop 1

contains

   subroutine read_arguments()
      character(len=64) :: word
      integer :: i, given, numbers(4)

      numbers = [nx, ny, nz, steps]
      given = 0
      i = 0
      do while (i < command_argument_count())
         i = i + 1
         call get_command_argument(i, word)
         if (word == "--no-timers") then
            show_timers = .false.
         else if (word == "--fault") then
            i = i + 1
            call get_command_argument(i, word)
            if (.not. plant(trim(word))) call refuse("--fault takes "//fault_names)
         else if (word == "--help") then
            if (rank == 0) print "(a)", usage
            call MPI_Finalize(ierror)
            stop
         else
            given = given + 1
            if (given > size(numbers)) call refuse("unexpected argument '"//trim(word)//"'")
            numbers(given) = positive_integer(trim(word))
         end if
      end do
      if (given == 1 .or. given == 2) call refuse("the grid needs three sizes")
      if (product(real(numbers(1:3), dp) + 2) > huge(0)) call refuse("the grid is too large")
      if (numbers(3) < ranks) call refuse("NZ must be at least the number of ranks")
      nx = numbers(1)
      ny = numbers(2)
      nz = numbers(3)
      steps = numbers(4)
   end subroutine read_arguments

   integer function positive_integer(word) result(number)
      character(len=*), intent(in) :: word

      number = 0
      if (len(word) >= 1 .and. len(word) <= 9 .and. verify(word, "0123456789") == 0) then
         read (word, *) number
      end if
      if (index(word, "--") == 1) call refuse("unknown option '"//word//"'")
      if (number < 1) call refuse("'"//word//"' is not a whole number from 1 to 999999999")
   end function positive_integer

   subroutine refuse(why)
      character(len=*), intent(in) :: why

      if (rank == 0) write (error_unit, "(a)") "aquifer: "//why, usage
      call MPI_Finalize(ierror)
      stop 2
   end subroutine refuse

   subroutine set_up()
      integer :: gpu_ranks

      call begin_phase(phase_setup)
      call split_grid()
      call allocate_flow()
      gpu_ranks = nint(global_sum(merge(1.0_dp, 0.0_dp, on_gpu)))
      call end_phase(phase_setup)
      if (rank /= 0) return
      print "(*(g0))", "aquifer: ", nx, " x ", ny, " x ", nz, " cells, ", steps, " steps"
      print "(*(g0))", "ranks: ", gpu_ranks, " on a GPU, ", ranks - gpu_ranks, " on the host"
   end subroutine set_up

   subroutine run_time_steps()
      integer, parameter :: budgets = 5
      integer :: step, iterations

      do step = 1, steps
         call begin_phase(phase_step)
         call solve_heads(iterations)
         if (mod(steps - step, (steps + budgets - 1)/budgets) == 0) then
            call print_budget(step, iterations)
         end if
         if (serial_output) call save_heads()
         call end_phase(phase_step)
      end do
   end subroutine run_time_steps

   ! What the well has not drawn from storage has come in through the faces of the aquifer.
   subroutine print_budget(step, iterations)
      integer, intent(in) :: step, iterations
      real(dp) :: from_storage

      call begin_phase(phase_budget)
      from_storage = global_sum(sum_heads())/(well_rate*step)
      if (rank == 0) print "(a, i0, a, i0, a, f5.1, a)", "step ", step, ": ", iterations, &
         " iterations, ", 100*from_storage, "% of the pumped water came from storage"
      call end_phase(phase_budget)
   end subroutine print_budget

   subroutine check_heads()
      real(dp), parameter :: tolerance = 1e-6_dp
      real(dp) :: error

      call begin_phase(phase_check)
      error = borehole_error(borehole_heads(), steps)
      call end_phase(phase_check)
      correct = error < tolerance
      if (rank /= 0) return
      print "(3a, es8.1)", "check ", merge("passed", "FAILED", correct), &
         ": relative error against the analytic solution", error
   end subroutine check_heads

end program aquifer
