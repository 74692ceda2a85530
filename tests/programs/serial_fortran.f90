! Knows nothing of MPI, and is a rank only because it is Fortran.
program serial_fortran
   implicit none

   print "(a)", "solved"
end program serial_fortran
