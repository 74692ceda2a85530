! Conjugate gradients across the ranks: everything that communicates during a time step.
module solver
   use mpi
   use flow
   use grid
   use phases
   implicit none
   private
   public :: solve_heads, exchange_halo, multiply, reduce_dot

   real(dp), parameter :: tolerance = 1e-8_dp
   ! Far more than convergence takes. A solver that gets here is broken, and fails the check.
   integer, parameter :: max_iterations = 1000

contains

   ! Advances the heads by one time step, starting from the old ones.
   subroutine solve_heads(iterations)
      integer, intent(out) :: iterations
      real(dp) :: share, curvature, misfit, old_misfit, goal

      call begin_phase(phase_solve)
      call point_along_heads()
      call multiply(share)
      call form_residual(share)
      misfit = reduce_dot(share)
      goal = tolerance**2*misfit
      iterations = 0
      do while (misfit > goal .and. iterations < max_iterations)
         iterations = iterations + 1
         call multiply(share)
         curvature = reduce_dot(share)

         call begin_phase(phase_update)
         call update_heads(misfit/curvature, share)
         call end_phase(phase_update)
         old_misfit = misfit
         misfit = reduce_dot(share)

         call begin_phase(phase_update)
         call update_direction(misfit/old_misfit)
         call end_phase(phase_update)
      end do
      call end_phase(phase_solve)
   end subroutine solve_heads

   ! Multiplies the direction by the matrix, which needs the neighbours' edges.
   subroutine multiply(curvature_share)
      real(dp), intent(out) :: curvature_share

      call exchange_halo()
      call begin_phase(phase_stencil)
      call apply_stencil(curvature_share)
      call end_phase(phase_stencil)
   end subroutine multiply

   ! Goes through the host's memory, so that MPI need not be CUDA-aware.
   subroutine exchange_halo()
      call begin_phase(phase_exchange_halo)
      if (above /= MPI_PROC_NULL) call fetch_direction(top)
      if (below /= MPI_PROC_NULL) call fetch_direction(bottom)
      call shift(direction(:, :, top), above, direction(:, :, bottom + 1), below)
      call shift(direction(:, :, bottom), below, direction(:, :, top - 1), above)
      if (above /= MPI_PROC_NULL) call store_direction(top - 1)
      if (below /= MPI_PROC_NULL) call store_direction(bottom + 1)
      call end_phase(phase_exchange_halo)
   end subroutine exchange_halo

   subroutine shift(edge, destination, halo, source)
      real(dp), intent(in), contiguous :: edge(:, :)
      real(dp), intent(inout), contiguous :: halo(:, :)
      integer, intent(in) :: destination, source
      integer :: ierror

      call MPI_Sendrecv(edge, size(edge), MPI_DOUBLE_PRECISION, destination, 0, &
                        halo, size(halo), MPI_DOUBLE_PRECISION, source, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
   end subroutine shift

   function reduce_dot(share) result(total)
      real(dp), intent(in) :: share
      real(dp) :: total

      call begin_phase(phase_reduce)
      total = global_sum(share)
      call end_phase(phase_reduce)
   end function reduce_dot

end module solver
