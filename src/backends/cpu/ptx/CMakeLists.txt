# The emulator is a library of its own. route/ joins it to the cpu device, and so belongs to the back ends' library.
file(GLOB emulator CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
warpfit_module(ptx SOURCES ${emulator} PRIVATE fmt::fmt)
# Each instruction rounds as PTX says, so the host's compiler must not fuse two of them.
target_compile_options(warpfit_ptx PRIVATE -ffp-contract=off)
# The loops over a warp's lanes need vectorising: half precision runs at half the speed without it.
target_compile_options(warpfit_ptx PRIVATE $<$<CONFIG:Release>:-O3>)
