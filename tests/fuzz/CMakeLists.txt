# Each *_fuzz.cpp here is a libFuzzer program. They need clang, and a build folder of their own:
#   cmake -B build-fuzz -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DWARPFIT_FUZZ=ON
#   ninja -C build-fuzz expression_fuzz
#   build-fuzz/tests/fuzz/expression_fuzz -max_total_time=300 -dict=tests/fuzz/expression.dict
option(WARPFIT_FUZZ "Build the fuzzers, and instrument the modules that they call" OFF)
if(NOT WARPFIT_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "WARPFIT_FUZZ needs clang, which has libFuzzer")
endif()

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
foreach(module command core db_reader system source frontend device formats workload variants capture ptx)
  target_compile_options(warpfit_${module} PRIVATE -fsanitize=fuzzer-no-link ${sanitizers})
  target_link_options(warpfit_${module} INTERFACE ${sanitizers})
  # The shared precompiled header is not instrumented, and clang refuses to mix the two.
  set_property(TARGET warpfit_${module} PROPERTY DISABLE_PRECOMPILE_HEADERS ON)
endforeach()

# The module that each fuzzer calls.
set(expression_fuzz_uses warpfit_core)
set(recording_fuzz_uses warpfit_formats)
set(capture_fuzz_uses warpfit_capture)
set(program_output_fuzz_uses warpfit_command)
set(tally_fuzz_uses warpfit_capture)
set(bundle_fuzz_uses warpfit_capture)
set(store_text_fuzz_uses warpfit_db_reader)
set(npy_fuzz_uses warpfit_workload)
set(ptx_fuzz_uses warpfit_ptx)
set(ptx_text_fuzz_uses warpfit_frontend)
set(graph_fuzz_uses warpfit_variants)
set(compile_commands_fuzz_uses warpfit_frontend)
set(source_fuzz_uses warpfit_measure)

file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  warpfit_target_defaults(${name})
  target_compile_options(${name} PRIVATE -fsanitize=fuzzer ${sanitizers})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE ${${name}_uses})
endforeach()

# These belong to the injected libraries, which must not be instrumented.
foreach(name kernel_identity observed_launch spool winners)
  target_sources(bundle_fuzz PRIVATE "${PROJECT_SOURCE_DIR}/src/capture/injected/${name}.cpp")
endforeach()
