# Stand-ins for the GPU drivers; see machine.hpp. A program uses one when stand_in/<back end>/lib in the build folder
# comes first on LD_LIBRARY_PATH. For code that nvcc builds, stand_in/cuda/bin must also come first on PATH.
get_property(backends GLOBAL PROPERTY WARPFIT_BACKENDS)
if(NOT cpu IN_LIST backends OR NOT (cuda IN_LIST backends OR hip IN_LIST backends))
  return()
endif()

add_library(stand_in_machine OBJECT cubin.cpp gpu.cpp machine.cpp twin.cpp)
warpfit_target_defaults(stand_in_machine)
target_compile_options(stand_in_machine PUBLIC -O0)
target_link_libraries(stand_in_machine PUBLIC warpfit_backends)
add_custom_target(stand_ins)
if(TARGET e2e_tests)
  add_dependencies(e2e_tests stand_ins conformance_tests)
endif()

# warpfit_stand_in(backend compiler NAMES ... OPTIONS ...) puts one library, in front of the real run-time compiler
# `compiler`, under each of the NAMES, and runs the conformance suite through it.
function(warpfit_stand_in backend compiler)
  cmake_parse_arguments(PARSE_ARGV 2 stand_in "" "" "NAMES;OPTIONS")
  set(target stand_in_${backend})
  set(folder "${PROJECT_BINARY_DIR}/stand_in/${backend}/lib")
  file(REAL_PATH "${compiler}" compiler)
  # The release of ROCm is read from the end of the file's name.
  string(REGEX MATCH "\\.so.*$" suffix "${compiler}")
  add_library(${target} MODULE ${backend}_driver.cpp ${backend}_compiler.cpp)
  warpfit_target_defaults(${target})
  target_compile_options(${target} PRIVATE ${stand_in_OPTIONS})
  target_compile_definitions(${target} PRIVATE "STAND_IN_REAL_COMPILER=\"${compiler}\"")
  target_link_libraries(${target} PRIVATE stand_in_machine)
  target_link_options(${target} PRIVATE "LINKER:--exclude-libs,ALL,-Bsymbolic,-z,defs")
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${folder}" SUFFIX "${suffix}")
  file(MAKE_DIRECTORY "${folder}")
  foreach(name IN LISTS stand_in_NAMES)
    file(CREATE_LINK "lib${target}${suffix}" "${folder}/${name}" SYMBOLIC)
  endforeach()
  add_dependencies(stand_ins ${target})

  add_test(NAME Conformance/${backend}_stand_in COMMAND conformance_tests --gtest_filter=*/${backend})
  set_tests_properties(Conformance/${backend}_stand_in PROPERTIES LABELS kernels TIMEOUT 900 FAIL_REGULAR_EXPRESSION SKIPPED
    ENVIRONMENT "LD_LIBRARY_PATH=${folder}:$ENV{LD_LIBRARY_PATH};ROCM_PATH=${PROJECT_BINARY_DIR}/stand_in/hip;WARPFIT_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")
endfunction()

if(cuda IN_LIST backends)
  find_library(WARPFIT_NVRTC nvrtc HINTS "${WARPFIT_CUDA_INCLUDE_DIR}/.." PATH_SUFFIXES lib64 lib)
  if(WARPFIT_NVRTC)
    warpfit_stand_in(cuda "${WARPFIT_NVRTC}" NAMES libcuda.so.1 libnvidia-ml.so.1 libnvrtc.so.13 libnvrtc.so.12
                     OPTIONS -idirafter "${WARPFIT_CUDA_INCLUDE_DIR}")
  endif()
  if(WARPFIT_NVCC)
    configure_file(nvcc.in "${PROJECT_BINARY_DIR}/stand_in/cuda/bin/nvcc" @ONLY
                   FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  endif()
endif()
if(hip IN_LIST backends)
  find_library(WARPFIT_HIPRTC NAMES hiprtc amdhip64 HINTS "${WARPFIT_HIP_INCLUDE_DIR}/../lib")
  if(WARPFIT_HIPRTC)
    warpfit_stand_in(hip "${WARPFIT_HIPRTC}" NAMES libamdhip64.so.7 libhiprtc.so.7 OPTIONS ${WARPFIT_HIP_OPTIONS})
  endif()
endif()

if(TARGET stand_in_cuda)
  warpfit_test(cuda_driver SOURCES cuda_driver_test.cpp USES warpfit_backends LABEL kernels)
  add_dependencies(cuda_driver_tests stand_in_cuda)
  # An old-style run path comes before LD_LIBRARY_PATH, so these tests meet the stand-in also where there is a GPU.
  set_target_properties(cuda_driver_tests PROPERTIES BUILD_RPATH "${PROJECT_BINARY_DIR}/stand_in/cuda/lib")
  target_link_options(cuda_driver_tests PRIVATE LINKER:--disable-new-dtags)
endif()
