! The heads in closed form, as a sum over the sine modes of the grid.
!
! The sum solves the finite-difference equations exactly, so one tight tolerance serves every grid.
! It is taken along a borehole beside the well, which passes through every rank's slab.
module analytic
   use grid
   implicit none
   private
   public :: borehole_error

   real(dp), parameter :: pi = acos(-1.0_dp)

contains

   ! The root-mean-square error of the heads in the borehole, relative to the exact ones.
   real(dp) function borehole_error(head, steps)
      real(dp), intent(in) :: head(0:, 0:, top - 1:)
      integer, intent(in) :: steps
      real(dp) :: exact(top:bottom), error, scale
      integer :: x, y

      x = min(well(1) + 1, nx)
      y = min(well(2) + 2, ny)
      exact = exact_heads(x, y, steps)
      error = global_sum(sum((head(x, y, top:bottom) - exact)**2))
      scale = global_sum(sum(exact**2))
      borehole_error = sqrt(error/scale)
   end function borehole_error

   function exact_heads(x, y, steps) result(heads)
      integer, intent(in) :: x, y, steps
      real(dp) :: heads(top:bottom)
      real(dp) :: x_weights(nx), x_rates(nx), rates(nx), amplitude
      integer :: a, b, c, layer

      x_weights = weight([(a, a=1, nx)], nx, well(1), x)
      x_rates = decay_rate([(a, a=1, nx)], nx)
      heads = 0
      do c = 1, nz
         amplitude = 0
         do b = 1, ny
            rates = x_rates + decay_rate(b, ny) + decay_rate(c, nz)
            amplitude = amplitude + weight(b, ny, well(2), y)*sum(x_weights*growth(rates, steps))
         end do
         heads = heads + well_rate*amplitude*weight(c, nz, well(3), [(layer, layer=top, bottom)])
      end do
   end function exact_heads

   ! How much of a source in one cell a mode carries to another, along an axis of n cells.
   elemental real(dp) function weight(mode, n, source, cell)
      integer, intent(in) :: mode, n, source, cell

      weight = 2*sin(pi*mode*source/(n + 1))*sin(pi*mode*cell/(n + 1))/(n + 1)
   end function weight

   elemental real(dp) function decay_rate(mode, n)
      integer, intent(in) :: mode, n

      decay_rate = 2*coupling*(1 - cos(pi*mode/(n + 1)))
   end function decay_rate

   ! Each step adds 1 to a mode and divides it by 1 + rate. The cap keeps exp from underflowing.
   elemental real(dp) function growth(rate, steps)
      real(dp), intent(in) :: rate
      integer, intent(in) :: steps

      growth = (1 - exp(-min(steps*log(1 + rate), 100.0_dp)))/rate
   end function growth

end module analytic
