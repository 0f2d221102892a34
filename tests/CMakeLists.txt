find_package(GTest REQUIRED)
include(GoogleTest)

# What the `sanitize` preset builds.
add_custom_target(unit_test_programs)

# Test bodies take far longer to optimise than to run. A precompiled header needs the same options as its users.
set(test_options -O0 -fPIC)
warpfit_precompile(warpfit_test_headers <gmock/gmock.h> <gtest/gtest.h>)
target_compile_options(warpfit_test_headers PRIVATE ${test_options})
target_link_libraries(warpfit_test_headers PRIVATE GTest::gmock)

# warpfit_test(name [SOURCES ...] [USES ...] [LABEL label]) makes the GoogleTest program <name>_tests from SOURCES, or
# else from every .cpp in the current folder. The label is `unit` unless given.
function(warpfit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "LABEL" "SOURCES;USES")
  if(NOT test_SOURCES)
    file(GLOB test_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
  if(NOT test_LABEL)
    set(test_LABEL unit)
  endif()
  add_executable(${name}_tests ${test_SOURCES})
  warpfit_target_defaults(${name}_tests)
  target_compile_options(${name}_tests PRIVATE ${test_options})
  target_precompile_headers(${name}_tests REUSE_FROM warpfit_test_headers)
  target_link_libraries(${name}_tests PRIVATE ${test_USES} warpfit_test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${test_LABEL} TIMEOUT 900)
  if(test_LABEL STREQUAL "unit")
    add_dependencies(unit_test_programs ${name}_tests)
  endif()
endfunction()

warpfit_add_folders()
