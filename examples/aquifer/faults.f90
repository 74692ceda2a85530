! Mistakes that solvers commonly make, each planted by --fault NAME. None changes the answer.
module faults
   implicit none
   private
   public :: plant

   character(len=*), parameter, public :: fault_names = &
                                          "uneven, serial-output, few-blocks, reupload or scratch"

   logical, public, protected :: uneven = .false. ! rank 0 has most of the layers
   logical, public, protected :: serial_output = .false. ! rank 0 writes for everyone
   logical, public, protected :: few_blocks = .false. ! the kernels use a part of the GPU
   logical, public, protected :: reupload = .false. ! the matrix goes to the GPU in every step
   logical, public, protected :: scratch = .false. ! each dot product allocates on the GPU

contains

   ! Returns false for a name that is not a fault's.
   logical function plant(name)
      character(len=*), intent(in) :: name

      plant = .true.
      select case (name)
      case ("uneven")
         uneven = .true.
      case ("serial-output")
         serial_output = .true.
      case ("few-blocks")
         few_blocks = .true.
      case ("reupload")
         reupload = .true.
      case ("scratch")
         scratch = .true.
      case default
         plant = .false.
      end select
   end function plant

end module faults
