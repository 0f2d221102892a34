warpfit_test(program SOURCES integer_use_test.cpp judge_test.cpp kernel_choice_test.cpp replacement_test.cpp
                             speedup_test.cpp verdicts_test.cpp USES warpfit_program)

warpfit_test(whole_program LABEL e2e SOURCES whole_program_test.cpp USES nlohmann_json::nlohmann_json)
add_dependencies(whole_program_tests warpfit)
find_package(OpenCL QUIET)
if(OpenCL_FOUND AND TARGET warpfit_capture_opencl)
  add_executable(stepper programs/stepper.cpp)
  warpfit_target_defaults(stepper)
  target_compile_options(stepper PRIVATE -O0)
  target_link_libraries(stepper PRIVATE OpenCL::OpenCL)
  add_dependencies(whole_program_tests stepper)
endif()
