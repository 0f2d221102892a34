! The Fortran 2008 face of <warpfit/runtime.h>. Compile this file with your program: each compiler has its own
! format for modules. Trailing blanks in names are ignored.
module warpfit_runtime
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: warpfit_profiles, warpfit_device, warpfit_size, warpfit_tuned, warpfit_current_device, warpfit_opencl_device
  ! For the module warpfit_online, and not for programs.
  public :: warpfit_c_device, warpfit_c_request, warpfit_request_storage, warpfit_make_request
  public :: warpfit_from_c, warpfit_tuned_of

  integer, parameter, public :: warpfit_match_exact = 0, warpfit_match_nearest_size = 1, &
    warpfit_match_same_architecture = 2, warpfit_match_portable = 3, warpfit_match_default = 4

  integer, parameter :: longest = 256

  ! Leave out what is not known.
  type :: warpfit_device
    character(len=longest) :: name = ''
    character(len=longest) :: arch = ''
    integer :: units = 0
    character(len=longest) :: driver = ''
  end type

  ! warpfit_size('n', 4096) or warpfit_size('precision', 'f32')
  type :: warpfit_size
    private
    character(len=longest) :: name = ''
    real(c_double) :: number = 0
    character(len=longest) :: word = ''
  end type

  interface warpfit_size
    module procedure size_of_int32, size_of_int64, size_of_double, size_of_word
  end interface

  ! Valid until its profiles are closed.
  type :: warpfit_tuned
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: found, match, stale, verified
    procedure, private :: get_int32, get_int64, get_double, get_logical, get_text
    ! get(parameter, otherwise) has the type of `otherwise`, and is that where nothing was found.
    generic :: get => get_int32, get_int64, get_double, get_logical, get_text
  end type

  type :: warpfit_profiles
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: open => open_file
    procedure :: open_memory
    procedure :: close => close_profiles
    procedure :: allow_stale, error, bytes, find, explain
  end type

  type, bind(c) :: warpfit_c_device
    type(c_ptr) :: name, arch
    integer(c_int) :: units
    type(c_ptr) :: driver
  end type

  type, bind(c) :: c_size
    type(c_ptr) :: name
    real(c_double) :: number
    type(c_ptr) :: word
  end type

  type, bind(c) :: warpfit_c_request
    type(c_ptr) :: problem
    type(warpfit_c_device) :: device
    type(c_ptr) :: sizes
    integer(c_size_t) :: size_count
    type(c_ptr) :: objective, fingerprint
  end type

  ! What a warpfit_c_request points into.
  type :: warpfit_request_storage
    character(kind=c_char), allocatable :: text(:)
    integer :: used = 0
    type(c_size), allocatable :: sizes(:)
  end type

  interface
    type(c_ptr) function c_open(path) bind(c, name='warpfit_open')
      import
      character(kind=c_char), intent(in) :: path(*)
    end function
    type(c_ptr) function c_open_memory(bytes, size) bind(c, name='warpfit_open_memory')
      import
      character(kind=c_char), intent(in) :: bytes(*)
      integer(c_size_t), value :: size
    end function
    subroutine c_close(profiles) bind(c, name='warpfit_close')
      import
      type(c_ptr), value :: profiles
    end subroutine
    subroutine c_allow_stale(profiles, allow) bind(c, name='warpfit_allow_stale')
      import
      type(c_ptr), value :: profiles
      integer(c_int), value :: allow
    end subroutine
    type(c_ptr) function c_error(profiles) bind(c, name='warpfit_error')
      import
      type(c_ptr), value :: profiles
    end function
    type(c_ptr) function c_bytes(profiles, size) bind(c, name='warpfit_bytes')
      import
      type(c_ptr), value :: profiles
      integer(c_size_t), intent(out) :: size
    end function
    type(warpfit_c_device) function c_current_device() bind(c, name='warpfit_current_device')
      import
    end function
    type(warpfit_c_device) function c_opencl_device(id) bind(c, name='warpfit_opencl_device')
      import
      type(c_ptr), value :: id
    end function
    integer(c_int) function c_is_verified(tuned) bind(c, name='warpfit_is_verified')
      import
      type(c_ptr), value :: tuned
    end function
    type(c_ptr) function c_find(profiles, request) bind(c, name='warpfit_find')
      import
      type(c_ptr), value :: profiles
      type(warpfit_c_request), intent(in) :: request
    end function
    type(c_ptr) function c_explain(profiles, request) bind(c, name='warpfit_explain')
      import
      type(c_ptr), value :: profiles
      type(warpfit_c_request), intent(in) :: request
    end function
    integer(c_int) function c_get_match(tuned) bind(c, name='warpfit_get_match')
      import
      type(c_ptr), value :: tuned
    end function
    integer(c_int) function c_is_stale(tuned) bind(c, name='warpfit_is_stale')
      import
      type(c_ptr), value :: tuned
    end function
    integer(c_int64_t) function c_get_int(tuned, name, otherwise) bind(c, name='warpfit_get_int')
      import
      type(c_ptr), value :: tuned
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: otherwise
    end function
    real(c_double) function c_get_double(tuned, name, otherwise) bind(c, name='warpfit_get_double')
      import
      type(c_ptr), value :: tuned
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: otherwise
    end function
    type(c_ptr) function c_get_string(tuned, name, otherwise) bind(c, name='warpfit_get_string')
      import
      type(c_ptr), value :: tuned, otherwise
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  function warpfit_from_c(pointer) result(text)
    type(c_ptr), intent(in) :: pointer
    character(len=:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    integer :: i
    call c_f_pointer(pointer, letters, [c_strlen(pointer)])
    allocate (character(len=size(letters)) :: text)
    do i = 1, size(letters)
      text(i:i) = letters(i)
    end do
  end function

  ! Points at a C copy of the text, or is null for a blank one.
  subroutine keep(storage, text, pointer)
    type(warpfit_request_storage), target, intent(inout) :: storage
    character(len=*), intent(in) :: text
    type(c_ptr), intent(out) :: pointer
    integer :: first
    pointer = c_null_ptr
    if (len_trim(text) == 0) return
    first = storage%used + 1
    storage%used = first + len_trim(text)
    storage%text(first:storage%used) = transfer(trim(text)//c_null_char, storage%text)
    pointer = c_loc(storage%text(first))
  end subroutine

  subroutine warpfit_make_request(storage, request, problem, device, sizes)
    type(warpfit_request_storage), target, intent(out) :: storage
    type(warpfit_c_request), intent(out) :: request
    character(len=*), intent(in) :: problem
    type(warpfit_device), intent(in) :: device
    type(warpfit_size), intent(in), optional :: sizes(:)
    integer :: i, count
    count = 0
    if (present(sizes)) count = size(sizes)
    allocate (storage%text(len(problem) + 1 + (3 + 2*count)*(longest + 1)), storage%sizes(count + 1))
    call keep(storage, problem, request%problem)
    call keep(storage, device%name, request%device%name)
    call keep(storage, device%arch, request%device%arch)
    call keep(storage, device%driver, request%device%driver)
    request%device%units = int(device%units, c_int)
    do i = 1, count
      call keep(storage, sizes(i)%name, storage%sizes(i)%name)
      call keep(storage, sizes(i)%word, storage%sizes(i)%word)
      storage%sizes(i)%number = sizes(i)%number
    end do
    request%sizes = c_loc(storage%sizes(1))
    request%size_count = int(count, c_size_t)
    request%objective = c_null_ptr
    request%fingerprint = c_null_ptr
  end subroutine

  type(warpfit_device) function device_from_c(found) result(device)
    type(warpfit_c_device), intent(in) :: found
    device%name = warpfit_from_c(found%name)
    device%arch = warpfit_from_c(found%arch)
    device%units = found%units
    device%driver = warpfit_from_c(found%driver)
  end function

  ! The calling thread's CUDA or HIP device; the host's processor where no driver has one.
  type(warpfit_device) function warpfit_current_device() result(device)
    device = device_from_c(c_current_device())
  end function

  ! Of a cl_device_id.
  type(warpfit_device) function warpfit_opencl_device(id) result(device)
    type(c_ptr), intent(in) :: id
    device = device_from_c(c_opencl_device(id))
  end function

  type(warpfit_size) function size_of_double(name, number) result(made)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: number
    made%name = name
    made%number = number
  end function

  type(warpfit_size) function size_of_int32(name, number) result(made)
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: number
    made = size_of_double(name, real(number, c_double))
  end function

  type(warpfit_size) function size_of_int64(name, number) result(made)
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: number
    made = size_of_double(name, real(number, c_double))
  end function

  type(warpfit_size) function size_of_word(name, word) result(made)
    character(len=*), intent(in) :: name, word
    made%name = name
    made%word = word
  end function

  ! A store that cannot be read gives no profiles, and error() says why.
  subroutine open_file(self, path)
    class(warpfit_profiles), intent(inout) :: self
    character(len=*), intent(in) :: path
    call self%close()
    self%handle = c_open(trim(path)//c_null_char)
  end subroutine

  subroutine open_memory(self, content)
    class(warpfit_profiles), intent(inout) :: self
    character(kind=c_char), intent(in) :: content(:)
    call self%close()
    self%handle = c_open_memory(content, size(content, kind=c_size_t))
  end subroutine

  subroutine close_profiles(self)
    class(warpfit_profiles), intent(inout) :: self
    call c_close(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! Lets a profile answer although its source or problem has changed; stale() flags it. Call it after open().
  subroutine allow_stale(self, allow)
    class(warpfit_profiles), intent(inout) :: self
    logical, intent(in) :: allow
    call c_allow_stale(self%handle, merge(1_c_int, 0_c_int, allow))
  end subroutine

  ! Empty if the store was read.
  function error(self) result(text)
    class(warpfit_profiles), intent(in) :: self
    character(len=:), allocatable :: text
    text = warpfit_from_c(c_error(self%handle))
  end function

  ! The profiles without the trials, for open_memory() in other processes.
  function bytes(self) result(content)
    class(warpfit_profiles), intent(in) :: self
    character(kind=c_char), allocatable :: content(:)
    character(kind=c_char), pointer :: letters(:)
    integer(c_size_t) :: count
    type(c_ptr) :: first
    first = c_bytes(self%handle, count)
    call c_f_pointer(first, letters, [count])
    content = letters
  end function

  type(warpfit_tuned) function find(self, problem, device, sizes) result(tuned)
    class(warpfit_profiles), intent(in) :: self
    character(len=*), intent(in) :: problem
    type(warpfit_device), intent(in) :: device
    type(warpfit_size), intent(in), optional :: sizes(:)
    type(warpfit_request_storage), target :: storage
    type(warpfit_c_request) :: request
    call warpfit_make_request(storage, request, problem, device, sizes)
    tuned%handle = c_find(self%handle, request)
  end function

  ! Why find() answers as it does.
  function explain(self, problem, device, sizes) result(text)
    class(warpfit_profiles), intent(in) :: self
    character(len=*), intent(in) :: problem
    type(warpfit_device), intent(in) :: device
    type(warpfit_size), intent(in), optional :: sizes(:)
    character(len=:), allocatable :: text
    type(warpfit_request_storage), target :: storage
    type(warpfit_c_request) :: request
    call warpfit_make_request(storage, request, problem, device, sizes)
    text = warpfit_from_c(c_explain(self%handle, request))
  end function

  type(warpfit_tuned) function warpfit_tuned_of(handle) result(tuned)
    type(c_ptr), intent(in) :: handle
    tuned%handle = handle
  end function

  logical function found(self)
    class(warpfit_tuned), intent(in) :: self
    found = c_associated(self%handle)
  end function

  integer function match(self)
    class(warpfit_tuned), intent(in) :: self
    match = c_get_match(self%handle)
  end function

  logical function stale(self)
    class(warpfit_tuned), intent(in) :: self
    stale = c_is_stale(self%handle) /= 0
  end function

  logical function verified(self)
    class(warpfit_tuned), intent(in) :: self
    verified = c_is_verified(self%handle) /= 0
  end function

  integer(c_int64_t) function get_int64(self, name, otherwise) result(value)
    class(warpfit_tuned), intent(in) :: self
    character(len=*), intent(in) :: name
    integer(c_int64_t), intent(in) :: otherwise
    value = c_get_int(self%handle, trim(name)//c_null_char, otherwise)
  end function

  integer(c_int32_t) function get_int32(self, name, otherwise) result(value)
    class(warpfit_tuned), intent(in) :: self
    character(len=*), intent(in) :: name
    integer(c_int32_t), intent(in) :: otherwise
    integer(c_int64_t) :: wide
    wide = get_int64(self, name, int(otherwise, c_int64_t))
    value = otherwise
    if (wide >= -huge(value) .and. wide <= huge(value)) value = int(wide, c_int32_t)
  end function

  real(c_double) function get_double(self, name, otherwise) result(value)
    class(warpfit_tuned), intent(in) :: self
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: otherwise
    value = c_get_double(self%handle, trim(name)//c_null_char, otherwise)
  end function

  logical function get_logical(self, name, otherwise) result(value)
    class(warpfit_tuned), intent(in) :: self
    character(len=*), intent(in) :: name
    logical, intent(in) :: otherwise
    value = get_int64(self, name, merge(1_c_int64_t, 0_c_int64_t, otherwise)) /= 0
  end function

  function get_text(self, name, otherwise) result(value)
    class(warpfit_tuned), intent(in) :: self
    character(len=*), intent(in) :: name, otherwise
    character(len=:), allocatable :: value
    type(c_ptr) :: text
    text = c_get_string(self%handle, trim(name)//c_null_char, c_null_ptr)
    value = otherwise
    if (c_associated(text)) value = warpfit_from_c(text)
  end function

end module
