# Only the toolkit's headers are needed, so CMake's own search, which insists on nvcc and the runtime, is not used.
find_program(WARPFIT_NVCC nvcc)
if(WARPFIT_NVCC)
  file(REAL_PATH "${WARPFIT_NVCC}" nvcc_root)
  cmake_path(GET nvcc_root PARENT_PATH nvcc_root)
  cmake_path(GET nvcc_root PARENT_PATH nvcc_root)
endif()
option(WARPFIT_CUDA "Build the CUDA back end if the toolkit is found" ON)
find_path(WARPFIT_CUDA_INCLUDE_DIR cuda_occupancy.h
          HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH ${nvcc_root}
          PATHS /usr/local/cuda /opt/cuda
          PATH_SUFFIXES include targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include)
if(NOT WARPFIT_CUDA OR NOT EXISTS "${WARPFIT_CUDA_INCLUDE_DIR}/nvrtc.h")
  return()
endif()
file(STRINGS "${WARPFIT_CUDA_INCLUDE_DIR}/cuda.h" cuda_version REGEX "^#define CUDA_VERSION")
string(REGEX MATCH "[0-9]+" cuda_version "${cuda_version}")
if(cuda_version LESS 12000)
  message(STATUS "warpfit: the toolkit in ${WARPFIT_CUDA_INCLUDE_DIR} is older than CUDA 12")
  return()
endif()

warpfit_backend(cuda)
file(GLOB cuda_sources cuda/*.cpp)
cmake_path(GET WARPFIT_CUDA_INCLUDE_DIR PARENT_PATH cuda_root)
set_property(SOURCE ${cuda_sources} APPEND PROPERTY COMPILE_OPTIONS -idirafter "${WARPFIT_CUDA_INCLUDE_DIR}")
target_compile_definitions(warpfit_device PRIVATE "WARPFIT_CUDA_ROOT=\"${cuda_root}\"")
