warpfit_test(core USES warpfit_core warpfit_system)
