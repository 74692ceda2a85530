! The heads as a table of text, written the way that old codes do: all of it by rank 0.
module output
   use mpi
   use flow, only: fetch_heads, head
   use grid
   implicit none
   private
   public :: save_heads

contains

   subroutine save_heads()
      real(dp), allocatable :: all_heads(:)
      integer :: counts(ranks), offsets(ranks), owned, i, ierror

      call fetch_heads()
      owned = size(head(:, :, top:bottom))
      call MPI_Gather(owned, 1, MPI_INTEGER, counts, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierror)
      if (rank /= 0) counts = 0
      offsets = [(sum(counts(:i - 1)), i=1, ranks)]
      allocate (all_heads(sum(counts)))
      call MPI_Gatherv(head(:, :, top:bottom), owned, MPI_DOUBLE_PRECISION, all_heads, counts, &
                       offsets, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierror)
      if (rank == 0) call write_table(all_heads(::4))
   end subroutine save_heads

   subroutine write_table(values)
      real(dp), intent(in) :: values(:)
      integer :: table

      open (newunit=table, status="scratch", action="write")
      write (table, "(8es13.5)") values
      close (table)
   end subroutine write_table

end module output
