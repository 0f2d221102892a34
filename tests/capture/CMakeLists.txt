warpfit_test(capture_units SOURCES kernel_name_test.cpp captured_launch_test.cpp USES warpfit_capture)
warpfit_test(capture_ptx LABEL kernels SOURCES ptx_source_test.cpp USES warpfit_capture)
warpfit_test(capture LABEL e2e SOURCES opencl_test.cpp opencl_launches_test.cpp cuda_test.cpp USES nlohmann_json::nlohmann_json)
add_dependencies(capture_tests warpfit)

# The programs that are captured. A test is skipped where its program could not be built.
find_package(OpenCL QUIET)
if(OpenCL_FOUND AND TARGET warpfit_capture_opencl)
  add_executable(opencl_program programs/opencl_program.cpp)
  warpfit_target_defaults(opencl_program)
  target_compile_options(opencl_program PRIVATE -O0)
  target_link_libraries(opencl_program PRIVATE OpenCL::OpenCL Threads::Threads)
  add_dependencies(capture_tests opencl_program)

  add_executable(opencl_launcher programs/opencl_launcher.cpp)
  warpfit_target_defaults(opencl_launcher)
  target_compile_options(opencl_launcher PRIVATE -O0)
  target_link_libraries(opencl_launcher PRIVATE OpenCL::OpenCL)
  add_dependencies(capture_tests opencl_launcher)
  # It stands beside the injected libraries, which is where a program looks for them.
  warpfit_test(capture_kernels LABEL e2e SOURCES capture_kernels_test.cpp USES warpfit_capture)
  set_target_properties(capture_kernels_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_BINARY_DIR}")
  add_dependencies(capture_kernels_tests warpfit opencl_launcher)
endif()

# This folder is read before the stand-in's, so it asks the same question.
get_property(backends GLOBAL PROPERTY WARPFIT_BACKENDS)
if(WARPFIT_NVCC AND cpu IN_LIST backends AND cuda IN_LIST backends)
  file(STRINGS "${WARPFIT_CUDA_INCLUDE_DIR}/cuda.h" has_stand_in REGEX "^#define CUDA_VERSION 13[0-9][0-9][0-9]")
endif()
if(NOT has_stand_in)
  return()
endif()
set(programs "${CMAKE_CURRENT_SOURCE_DIR}/programs")
add_custom_command(
  OUTPUT cuda_program cuda_program_static
  COMMAND "${WARPFIT_NVCC}" -arch=compute_80 --compress-mode=none -DSCALE=3 -I "${programs}/include" -c "${programs}/cuda_program.cu" -o cuda_program.o
  COMMAND "${WARPFIT_NVCC}" -arch=compute_80 --no-device-link -cudart shared cuda_program.o -o cuda_program
  COMMAND "${WARPFIT_NVCC}" -arch=compute_80 --no-device-link cuda_program.o -o cuda_program_static
  DEPENDS programs/cuda_program.cu programs/kernels.cu programs/include/field.cuh
  VERBATIM)
set(made cuda_program)

# clang compiles the host's half as HIP, and embeds nvcc's PTX where AMD's code would be.
find_program(WARPFIT_HIP_CLANG clang++-19)
if(WARPFIT_HIP_CLANG)
  add_custom_command(
    OUTPUT hip_program
    COMMAND "${WARPFIT_NVCC}" -x cu -arch=compute_80 --compress-mode=none --fatbin "${programs}/hip_program.hip" -o hip_program.fatbin
    COMMAND "${WARPFIT_HIP_CLANG}" --offload-host-only --offload-arch=gfx90a -nogpuinc -nogpulib -fPIC -DHOST_HALF
            -Xclang -fcuda-include-gpubinary -Xclang hip_program.fatbin -c "${programs}/hip_program.hip" -o hip_program.o
    COMMAND "${CMAKE_CXX_COMPILER}" hip_program.o $<TARGET_FILE:stand_in_cudart> -o hip_program
    DEPENDS programs/hip_program.hip stand_in_cudart
    VERBATIM)
  list(APPEND made hip_program)
endif()
add_custom_target(capture_gpu_programs DEPENDS ${made})
add_dependencies(capture_gpu_programs stand_in_cudart)
add_dependencies(capture_tests capture_gpu_programs)
