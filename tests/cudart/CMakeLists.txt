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

add_library(stand_in_cudart SHARED program.cpp launches.cpp memory.cpp device.cpp)
warpfit_target_defaults(stand_in_cudart)
target_compile_options(stand_in_cudart PRIVATE -O0 -idirafter "${WARPFIT_CUDA_INCLUDE_DIR}")
target_link_libraries(stand_in_cudart PRIVATE warpfit_backends)
# Its calls to itself must not reach a preloaded library, just as the real runtime's do not.
target_link_options(stand_in_cudart PRIVATE "LINKER:-Bsymbolic,-z,defs,-z,nodelete"
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
set_target_properties(stand_in_cudart PROPERTIES OUTPUT_NAME cudart SOVERSION 13
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/stand_in/cudart/lib")
