! Marks the phases of a Fortran program for gputrace. Compile this file with the program.
!
!     use gputrace
!     call gputrace_begin("solve")
!     ...
!     call gputrace_end()
!
! Phases nest, per thread. Both calls do nothing when the program runs without libgputrace.so.
! Before glibc 2.34, link with -ldl.
module gputrace
   use, intrinsic :: iso_c_binding
   implicit none
   private
   public :: gputrace_begin, gputrace_end

   abstract interface
      subroutine hook(name) bind(c)
         import :: c_char
         character(kind=c_char), intent(in) :: name(*)
      end subroutine hook
   end interface

   interface
      function dlsym(handle, symbol) bind(c, name="dlsym")
         import :: c_char, c_funptr, c_ptr
         type(c_ptr), value :: handle
         character(kind=c_char), intent(in) :: symbol(*)
         type(c_funptr) :: dlsym
      end function dlsym
   end interface

   ! Each hook has its own flag, set after the hook, so threads may race through the look-up.
   type :: lazy_hook
      type(c_funptr) :: address = c_null_funptr
      logical :: looked_up = .false.
   end type lazy_hook

   type(lazy_hook), volatile, save :: begin_hook, end_hook

contains

   ! Begins a phase inside the one that this thread is in. Trailing blanks are dropped.
   recursive subroutine gputrace_begin(name)
      character(len=*), intent(in) :: name

      call run_hook(begin_hook, "gputrace_hook_begin"//c_null_char, name(1:len_trim(name)))
   end subroutine gputrace_begin

   ! Ends the innermost phase that this thread began with gputrace_begin.
   recursive subroutine gputrace_end()
      call run_hook(end_hook, "gputrace_hook_end"//c_null_char, "")
   end subroutine gputrace_end

   recursive subroutine run_hook(lazy, symbol, name)
      type(lazy_hook), volatile, intent(inout) :: lazy
      character(len=*), intent(in) :: symbol, name
      character(len=len(name) + 1) :: terminated
      procedure(hook), pointer :: found
      type(c_funptr) :: address

      if (.not. lazy%looked_up) then
         lazy%address = dlsym(c_null_ptr, symbol)
         lazy%looked_up = .true.
      end if
      address = lazy%address
      if (.not. c_associated(address)) return
      call c_f_procpointer(address, found)
      terminated(1:len(name)) = name
      terminated(len(terminated):) = c_null_char
      call found(terminated)
   end subroutine run_hook

end module gputrace
