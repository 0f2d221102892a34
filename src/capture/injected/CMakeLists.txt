# The libraries that warpfit loads into a user's program. They link no vendor library, and carry a private
# C++ library, because the program may need another version of the shared one.
add_library(capture_common OBJECT kernel_identity.cpp loaded_objects.cpp observed_launch.cpp recording.cpp spool.cpp
                                  tally_file.cpp watched_kernel.cpp winners.cpp ../bundle.cpp ../kernel_name.cpp)
warpfit_target_defaults(capture_common)
target_include_directories(capture_common SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
set_target_properties(capture_common PROPERTIES CXX_VISIBILITY_PRESET hidden)
set_property(GLOBAL APPEND PROPERTY WARPFIT_MODULES capture_common)

function(warpfit_injected_library name)
  set(target warpfit_capture_${name})
  add_library(${target} MODULE ${ARGN})
  warpfit_target_defaults(${target})
  target_link_libraries(${target} PRIVATE capture_common Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE -static-libstdc++ "LINKER:--gc-sections,-z,nodelete,-z,defs"
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME warpfit-capture-${name}
                        LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  set_property(GLOBAL APPEND PROPERTY WARPFIT_CAPTURE_LIBRARIES ${target})
  set_property(GLOBAL APPEND PROPERTY WARPFIT_MODULES ${target})
endfunction()

file(GLOB gpu_sources CONFIGURE_DEPENDS gpu_*.cpp)
warpfit_injected_library(gpu ${gpu_sources})

find_path(WARPFIT_OPENCL_LAYER_INCLUDE_DIR CL/cl_layer.h HINTS "${WARPFIT_OPENCL_INCLUDE_DIR}")
if(WARPFIT_OPENCL_LAYER_INCLUDE_DIR)
  file(GLOB opencl_sources CONFIGURE_DEPENDS opencl_*.cpp)
  warpfit_injected_library(opencl ${opencl_sources})
  target_compile_options(warpfit_capture_opencl PRIVATE -idirafter "${WARPFIT_OPENCL_LAYER_INCLUDE_DIR}")
else()
  message(STATUS "warpfit: no CL/cl_layer.h found, so capturing OpenCL launches is left out")
endif()
