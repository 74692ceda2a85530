! The vectors of this rank's slab and the arithmetic on them, on its GPU or else on the host.
!
! Each vector has a border one cell wide. It stays 0, except where the direction's border holds
! the edge of another rank's slab. A "share" is this rank's part of a dot product.
module flow
   use faults, only: few_blocks, reupload, scratch
   use gpu
   use grid
   implicit none
   private
   public :: allocate_flow, point_along_heads, form_residual, apply_stencil, update_heads, &
             update_direction, sum_heads, borehole_heads, fetch_heads, fetch_direction, &
             store_direction

   logical, public, protected :: on_gpu
   ! On a GPU these two are staging copies, current only as far as they were fetched.
   real(dp), allocatable, public :: head(:, :, :), direction(:, :, :)
   ! The image is the matrix times the direction.
   real(dp), allocatable :: residual(:, :, :), image(:, :, :)
   ! The host's copy of the matrix's diagonal, which only the fault reupload needs.
   real(dp), allocatable :: diagonal(:, :, :)

contains

   subroutine allocate_flow()
      allocate (head(0:nx + 1, 0:ny + 1, top - 1:bottom + 1))
      allocate (direction, mold=head)
      on_gpu = gpu_open(rank_on_node(), nx, ny, bottom - top + 1, 1 + 6*coupling, &
                        merge(32, 1024, few_blocks), logical(scratch, c_bool))
      if (on_gpu) then
         if (reupload) allocate (diagonal, mold=head)
         if (reupload) diagonal = 1 + 6*coupling
      else
         head = 0
         direction = 0
         allocate (residual, image, source=head)
      end if
   end subroutine allocate_flow

   ! The stencil works on the direction only, so the heads take its place to start a step.
   subroutine point_along_heads()
      if (on_gpu) then
         if (reupload) call gpu_store_diagonal(diagonal)
         call gpu_point_along_heads()
      else
         direction = head
      end if
   end subroutine point_along_heads

   ! Expects the image of the old heads. The share is of residual . residual.
   subroutine form_residual(share)
      real(dp), intent(out) :: share

      if (on_gpu) then
         share = gpu_form_residual(well(1), well(2), well(3) - top + 1, well_rate)
         return
      end if
      residual = head - image
      if (well(3) >= top .and. well(3) <= bottom) then
         residual(well(1), well(2), well(3)) = residual(well(1), well(2), well(3)) + well_rate
      end if
      direction = residual
      share = sum(residual**2)
   end subroutine form_residual

   ! The share is of direction . image.
   subroutine apply_stencil(share)
      real(dp), intent(out) :: share
      real(dp) :: neighbours
      integer :: i, j, k

      if (on_gpu) then
         share = gpu_apply_stencil(coupling)
         return
      end if
      share = 0
      do k = top, bottom
         do j = 1, ny
            do i = 1, nx
               neighbours = direction(i - 1, j, k) + direction(i + 1, j, k) &
                            + direction(i, j - 1, k) + direction(i, j + 1, k) &
                            + direction(i, j, k - 1) + direction(i, j, k + 1)
               image(i, j, k) = (1 + 6*coupling)*direction(i, j, k) - coupling*neighbours
               share = share + direction(i, j, k)*image(i, j, k)
            end do
         end do
      end do
   end subroutine apply_stencil

   ! Moves the heads along the direction. The share is of residual . residual.
   subroutine update_heads(alpha, share)
      real(dp), intent(in) :: alpha
      real(dp), intent(out) :: share

      if (on_gpu) then
         share = gpu_update_heads(alpha)
         return
      end if
      head(:, :, top:bottom) = head(:, :, top:bottom) + alpha*direction(:, :, top:bottom)
      residual = residual - alpha*image
      share = sum(residual**2)
   end subroutine update_heads

   subroutine update_direction(beta)
      real(dp), intent(in) :: beta

      if (on_gpu) then
         call gpu_update_direction(beta)
      else
         direction = residual + beta*direction
      end if
   end subroutine update_direction

   real(dp) function sum_heads()
      if (on_gpu) then
         sum_heads = gpu_sum_heads()
      else
         sum_heads = sum(head)
      end if
   end function sum_heads

   function borehole_heads() result(heads)
      real(dp) :: heads(top:bottom)

      if (on_gpu) then
         call gpu_fetch_borehole(borehole(1), borehole(2), heads)
      else
         heads = head(borehole(1), borehole(2), top:bottom)
      end if
   end function borehole_heads

   subroutine fetch_heads()
      if (on_gpu) call gpu_fetch_heads(head)
   end subroutine fetch_heads

   subroutine fetch_direction(layer)
      integer, intent(in) :: layer

      if (on_gpu) call gpu_fetch_direction(layer - top + 1, direction(:, :, layer))
   end subroutine fetch_direction

   subroutine store_direction(layer)
      integer, intent(in) :: layer

      if (on_gpu) call gpu_store_direction(layer - top + 1, direction(:, :, layer))
   end subroutine store_direction

end module flow
