warpfit_test(launch LABEL e2e USES warpfit_launch)
add_dependencies(launch_tests warpfit)
