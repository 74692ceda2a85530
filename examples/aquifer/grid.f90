! The aquifer, and this rank's slab of its layers. The head is held at 0 just outside every face.
module grid
   use, intrinsic :: iso_fortran_env, only: dp => real64
   use mpi
   use faults, only: uneven
   implicit none
   private
   public :: dp, split_grid, rank_on_node, global_sum

   real(dp), parameter :: cell_size = 10 ! m
   real(dp), parameter :: conductivity = 1 ! m/day
   real(dp), parameter :: specific_storage = 1e-4_dp ! 1/m
   real(dp), parameter :: time_step = 0.1_dp ! days
   real(dp), parameter :: pumping = 500 ! m3/day

   ! Divided by a cell's storage, one time step is
   !     (1 + 6 coupling) head - coupling (sum of the six neighbours) = old head + well_rate
   ! where well_rate applies to the well's cell only.
   real(dp), parameter, public :: coupling = conductivity*time_step/(specific_storage*cell_size**2)
   real(dp), parameter, public :: well_rate = -pumping*time_step/(specific_storage*cell_size**3)

   integer, public :: nx = 80, ny = 80, nz = 64
   integer, public :: rank, ranks
   integer, public, protected :: well(3), borehole(2)
   ! This rank owns layers top to bottom; above and below are the ranks that own the next ones.
   integer, public, protected :: top, bottom, above, below

contains

   subroutine split_grid()
      top = layers_before(rank) + 1
      bottom = layers_before(rank + 1)
      above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
      below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
      ! Off centre, so that symmetry cannot hide a wrong halo exchange.
      well = [nx, ny, nz]*2/5 + 1
      borehole = min(well(1:2) + [1, 2], [nx, ny])
   end subroutine split_grid

   integer function layers_before(owner)
      integer, intent(in) :: owner
      integer :: extra, shared

      extra = merge((nz - ranks)/2, 0, uneven)
      shared = nz - extra
      layers_before = owner*(shared/ranks) + min(owner, mod(shared, ranks))
      if (owner > 0) layers_before = layers_before + extra
   end function layers_before

   integer function rank_on_node()
      integer :: node, local_rank, ierror

      call MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, node, ierror)
      call MPI_Comm_rank(node, local_rank, ierror)
      call MPI_Comm_free(node, ierror)
      rank_on_node = local_rank
   end function rank_on_node

   function global_sum(share) result(total)
      real(dp), intent(in) :: share
      real(dp) :: total
      integer :: ierror

      call MPI_Allreduce(share, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
   end function global_sum

end module grid
