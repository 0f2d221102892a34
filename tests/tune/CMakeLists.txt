warpfit_test(tune USES warpfit_tune)
add_dependencies(tune_tests scripted_worker)
