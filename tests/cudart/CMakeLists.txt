# A stand-in for the CUDA runtime; see program.hpp. A program that nvcc linked with `-cudart shared` uses it when
# stand_in/cudart/lib in the build folder comes first on LD_LIBRARY_PATH.
get_property(backends GLOBAL PROPERTY WARPFIT_BACKENDS)
if(NOT cpu IN_LIST backends OR NOT cuda IN_LIST backends)
  return()
endif()
file(STRINGS "${WARPFIT_CUDA_INCLUDE_DIR}/cuda.h" version REGEX "^#define CUDA_VERSION 13[0-9][0-9][0-9]")
if(NOT version)
  return()
endif()

add_library(stand_in_runtime OBJECT program.cpp launches.cpp memory.cpp modules.cpp device.cpp)
warpfit_target_defaults(stand_in_runtime)
target_compile_options(stand_in_runtime PRIVATE -O0 -idirafter "${WARPFIT_CUDA_INCLUDE_DIR}")
target_link_libraries(stand_in_runtime PUBLIC warpfit_backends)

function(warpfit_stand_in_runtime target release)
  configure_file(exports.map.in exports-${release}.map @ONLY)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE stand_in_runtime stand_in_machine)
  # Its calls to itself must not reach a preloaded library, just as the real runtime's do not.
  target_link_options(${target} PRIVATE "LINKER:-Bsymbolic,-z,defs,-z,nodelete"
                      "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports-${release}.map")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME cudart SOVERSION ${release} LIBRARY_OUTPUT_DIRECTORY "${ARGN}")
endfunction()

warpfit_stand_in_runtime(stand_in_cudart 13 "${PROJECT_BINARY_DIR}/stand_in/cudart/lib")
# The same under another release's name, for a process that holds two runtimes.
warpfit_stand_in_runtime(stand_in_older_cudart 12 "${PROJECT_BINARY_DIR}/stand_in/cudart/older")
