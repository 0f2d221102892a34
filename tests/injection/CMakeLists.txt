# These tests call src/capture/program_run.hpp, which looks for the injected libraries beside the running program.
warpfit_test(injection LABEL e2e USES warpfit_capture)
set_target_properties(injection_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(injection_tests warpfit_capture_libraries)

# What they run. A test is skipped where its plug-in could not be built.
add_executable(plugin_host programs/plugin_host.cpp)
warpfit_target_defaults(plugin_host)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(injection_tests plugin_host)

function(warpfit_test_plugin name source)
  add_library(${name} MODULE ${source})
  warpfit_target_defaults(${name})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads)
  set_target_properties(${name} PROPERTIES PREFIX "")
  add_dependencies(injection_tests ${name})
endfunction()

warpfit_test_plugin(loader_without_layers ../stand_in/opencl_loader.cpp)
set_target_properties(loader_without_layers PROPERTIES OUTPUT_NAME libOpenCL)

find_package(OpenCL QUIET)
if(OpenCL_FOUND AND TARGET warpfit_capture_opencl)
  warpfit_test_plugin(opencl_steps programs/opencl_steps.cpp OpenCL::OpenCL)
endif()

if(TARGET stand_in_cudart)
  warpfit_test_plugin(cuda_steps programs/gpu_steps.cpp stand_in_cudart)
  warpfit_test_plugin(older_cuda_steps programs/gpu_steps.cpp stand_in_older_cudart)
  warpfit_test_plugin(hip_steps programs/gpu_steps.cpp stand_in_cudart)
  target_compile_definitions(hip_steps PRIVATE AS_HIP)
endif()
