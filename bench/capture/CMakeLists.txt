find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  add_executable(capture_bench capture_bench.cpp)
  warpfit_target_defaults(capture_bench)
  target_link_libraries(capture_bench PRIVATE OpenCL::OpenCL)
endif()

# A runtime whose functions do nothing, so that all the time that remains is the preloaded library's.
add_library(idle_runtime SHARED idle_runtime.cpp)
add_executable(preload_bench preload_bench.cpp)
warpfit_target_defaults(preload_bench)
target_link_libraries(preload_bench PRIVATE idle_runtime)

# It looks for the injected libraries beside itself, as warpfit does.
add_executable(substitution_bench substitution_bench.cpp)
warpfit_target_defaults(substitution_bench)
target_link_libraries(substitution_bench PRIVATE warpfit_capture)
set_target_properties(substitution_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(substitution_bench warpfit_capture_libraries preload_bench)

if(TARGET warpfit_capture_opencl)
  add_executable(layer_bench layer_bench.cpp)
  warpfit_target_defaults(layer_bench)
  target_compile_options(layer_bench PRIVATE -idirafter "${WARPFIT_OPENCL_LAYER_INCLUDE_DIR}")
  target_link_libraries(layer_bench PRIVATE ${CMAKE_DL_LIBS})
  target_compile_definitions(substitution_bench PRIVATE WITH_OPENCL)
  add_dependencies(substitution_bench layer_bench)
endif()
