! The functions of kernels.h, as Fortran sees them.
module gpu
   use, intrinsic :: iso_c_binding, only: c_bool, c_double, c_int
   implicit none
   public

   interface
      logical(c_bool) function gpu_open(rank_on_node, nx, ny, layers, diagonal, blocks, &
                                        allocates_scratch) bind(c)
         import
         integer(c_int), value :: rank_on_node, nx, ny, layers, blocks
         real(c_double), value :: diagonal
         logical(c_bool), value :: allocates_scratch
      end function gpu_open

      subroutine gpu_point_along_heads() bind(c)
      end subroutine gpu_point_along_heads

      real(c_double) function gpu_form_residual(well_x, well_y, well_layer, well_rate) bind(c)
         import
         integer(c_int), value :: well_x, well_y, well_layer
         real(c_double), value :: well_rate
      end function gpu_form_residual

      real(c_double) function gpu_apply_stencil(coupling) bind(c)
         import
         real(c_double), value :: coupling
      end function gpu_apply_stencil

      real(c_double) function gpu_update_heads(alpha) bind(c)
         import
         real(c_double), value :: alpha
      end function gpu_update_heads

      subroutine gpu_update_direction(beta) bind(c)
         import
         real(c_double), value :: beta
      end subroutine gpu_update_direction

      real(c_double) function gpu_sum_heads() bind(c)
         import
      end function gpu_sum_heads

      subroutine gpu_fetch_borehole(x, y, heads) bind(c)
         import
         integer(c_int), value :: x, y
         real(c_double), intent(out) :: heads(*)
      end subroutine gpu_fetch_borehole

      subroutine gpu_store_diagonal(values) bind(c)
         import
         real(c_double), intent(in) :: values(*)
      end subroutine gpu_store_diagonal

      subroutine gpu_fetch_heads(heads) bind(c)
         import
         real(c_double), intent(out) :: heads(*)
      end subroutine gpu_fetch_heads

      subroutine gpu_fetch_direction(layer, values) bind(c)
         import
         integer(c_int), value :: layer
         real(c_double), intent(out) :: values(*)
      end subroutine gpu_fetch_direction

      subroutine gpu_store_direction(layer, values) bind(c)
         import
         integer(c_int), value :: layer
         real(c_double), intent(in) :: values(*)
      end subroutine gpu_store_direction
   end interface

end module gpu
