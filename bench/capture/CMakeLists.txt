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
