warpfit_test(workload USES warpfit_workload)
add_subdirectory(device)
