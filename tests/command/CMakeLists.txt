warpfit_test(command USES warpfit_command)
