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
   real(dp) function borehole_error(heads, steps)
      real(dp), intent(in) :: heads(top:bottom)
      integer, intent(in) :: steps
      real(dp) :: exact(top:bottom), error, scale

      exact = exact_heads(borehole(1), borehole(2), steps)
      error = global_sum(sum((heads - exact)**2))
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

   ! Each step adds 1 to a mode and divides it by 1 + rate. Most modes have long been steady.
   elemental real(dp) function growth(rate, steps)
      real(dp), intent(in) :: rate
      integer, intent(in) :: steps

      growth = 1/rate
      if (steps*(exponent(1 + rate) - 1) < 30) growth = (1 - (1 + rate)**(-steps))/rate
   end function growth

end module analytic
