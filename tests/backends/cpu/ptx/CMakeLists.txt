warpfit_test(ptx USES warpfit_ptx)
