# A worker whose device and compiler do what a configuration says. The tests of src/tune use it too.
add_executable(scripted_worker worker/scripted_worker.cpp)
warpfit_target_defaults(scripted_worker)
target_compile_options(scripted_worker PRIVATE -O0)
target_link_libraries(scripted_worker PRIVATE warpfit_measure)

warpfit_test(measure USES warpfit_measure)
add_dependencies(measure_tests scripted_worker)
