warpfit_test(scaffold USES warpfit_scaffold warpfit_workload)
# Trial runs and their compiles take place in processes of the real program.
add_dependencies(scaffold_tests warpfit)
