! Opens a program in the Fortran binding that -DMPIF_H, -DUSE_MPI or -DUSE_MPI_F08 chooses.
! With mpi_f08, IERROR leaves the optional last argument out.
#if defined(USE_MPI_F08)
#define HANDLE(kind) type(kind)
#define IERROR
#define ONLY_IERROR
   use mpi_f08
   implicit none
#else
#define HANDLE(kind) integer
#define IERROR , ierror
#define ONLY_IERROR ierror
#if defined(USE_MPI)
   use mpi
   implicit none
#else
   implicit none
   include 'mpif.h'
#endif
   integer :: ierror
#endif
