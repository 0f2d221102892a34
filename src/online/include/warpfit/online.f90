! The Fortran 2008 face of <warpfit/online.h>, which says what each call does. Compile this file and runtime.f90 with
! your program.
module warpfit_online
  use, intrinsic :: iso_c_binding
  use warpfit_runtime
  implicit none
  private
  public :: warpfit_tuner, warpfit_max_over_ranks

  type :: warpfit_tuner
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: open => open_tuner
    procedure :: close => close_tuner
    procedure :: stop => stop_tuner
    procedure :: next, report, fail, retune, done, error
  end type

  abstract interface
    ! call MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE_PRECISION, MPI_MAX, communicator)
    subroutine warpfit_max_over_ranks(values, count, context) bind(c)
      import
      integer(c_int), value :: count
      real(c_double), intent(inout) :: values(count)
      type(c_ptr), value :: context
    end subroutine
  end interface

  type, bind(c) :: c_options
    type(c_ptr) :: db = c_null_ptr
    integer(c_int64_t) :: budget = 0, seed = 0
    type(c_ptr) :: version = c_null_ptr
    integer(c_int) :: read_only = 0
    type(c_funptr) :: max_over_ranks = c_null_funptr
    type(c_ptr) :: context = c_null_ptr
    integer(c_int) :: rank = 0, steps_per_sample = 0
  end type

  interface
    type(c_ptr) function c_open(file, device, sizes, size_count, options) bind(c, name='warpfit_tuner_open')
      import
      type(c_ptr), value :: file, sizes
      type(warpfit_c_device), value :: device
      integer(c_size_t), value :: size_count
      type(c_options), intent(in) :: options
    end function
    subroutine c_close(tuner) bind(c, name='warpfit_tuner_close')
      import
      type(c_ptr), value :: tuner
    end subroutine
    type(c_ptr) function c_next(tuner) bind(c, name='warpfit_tuner_next')
      import
      type(c_ptr), value :: tuner
    end function
    subroutine c_report(tuner, milliseconds) bind(c, name='warpfit_tuner_report')
      import
      type(c_ptr), value :: tuner
      real(c_double), value :: milliseconds
    end subroutine
    subroutine c_fail(tuner, why) bind(c, name='warpfit_tuner_fail')
      import
      type(c_ptr), value :: tuner
      character(kind=c_char), intent(in) :: why(*)
    end subroutine
    subroutine c_retune(tuner) bind(c, name='warpfit_tuner_retune')
      import
      type(c_ptr), value :: tuner
    end subroutine
    subroutine c_stop(tuner) bind(c, name='warpfit_tuner_stop')
      import
      type(c_ptr), value :: tuner
    end subroutine
    integer(c_int) function c_done(tuner) bind(c, name='warpfit_tuner_done')
      import
      type(c_ptr), value :: tuner
    end function
    type(c_ptr) function c_error(tuner) bind(c, name='warpfit_tuner_error')
      import
      type(c_ptr), value :: tuner
    end function
  end interface

contains

  subroutine open_tuner(self, problem_file, device, sizes, db, budget, seed, version, read_only, max_over_ranks, rank, &
                        steps_per_sample)
    class(warpfit_tuner), intent(inout) :: self
    character(len=*), intent(in) :: problem_file
    type(warpfit_device), intent(in) :: device
    type(warpfit_size), intent(in), optional :: sizes(:)
    character(len=*), intent(in), optional :: db, version
    integer, intent(in), optional :: budget, seed, rank, steps_per_sample
    logical, intent(in), optional :: read_only
    procedure(warpfit_max_over_ranks), optional :: max_over_ranks
    type(warpfit_request_storage), target :: storage
    type(warpfit_c_request) :: request
    type(c_options) :: options
    character(kind=c_char, len=:), allocatable, target :: db_text, version_text

    call self%close()
    call warpfit_make_request(storage, request, problem_file, device, sizes)
    if (present(db)) then
      db_text = trim(db)//c_null_char
      options%db = c_loc(db_text)
    end if
    if (present(version)) then
      version_text = trim(version)//c_null_char
      options%version = c_loc(version_text)
    end if
    if (present(budget)) options%budget = budget
    if (present(seed)) options%seed = seed
    if (present(read_only)) options%read_only = merge(1, 0, read_only)
    if (present(max_over_ranks)) options%max_over_ranks = c_funloc(max_over_ranks)
    if (present(rank)) options%rank = rank
    if (present(steps_per_sample)) options%steps_per_sample = steps_per_sample
    self%handle = c_open(request%problem, request%device, request%sizes, request%size_count, options)
  end subroutine

  subroutine close_tuner(self)
    class(warpfit_tuner), intent(inout) :: self
    call c_close(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! Valid until the tuner is closed.
  type(warpfit_tuned) function next(self)
    class(warpfit_tuner), intent(in) :: self
    next = warpfit_tuned_of(c_next(self%handle))
  end function

  subroutine report(self, milliseconds)
    class(warpfit_tuner), intent(in) :: self
    real(c_double), intent(in) :: milliseconds
    call c_report(self%handle, milliseconds)
  end subroutine

  subroutine fail(self, why)
    class(warpfit_tuner), intent(in) :: self
    character(len=*), intent(in) :: why
    call c_fail(self%handle, trim(why)//c_null_char)
  end subroutine

  subroutine retune(self)
    class(warpfit_tuner), intent(in) :: self
    call c_retune(self%handle)
  end subroutine

  subroutine stop_tuner(self)
    class(warpfit_tuner), intent(in) :: self
    call c_stop(self%handle)
  end subroutine

  logical function done(self)
    class(warpfit_tuner), intent(in) :: self
    done = c_done(self%handle) /= 0
  end function

  ! Empty if all is well.
  function error(self) result(text)
    class(warpfit_tuner), intent(in) :: self
    character(len=:), allocatable :: text
    text = warpfit_from_c(c_error(self%handle))
  end function
end module
