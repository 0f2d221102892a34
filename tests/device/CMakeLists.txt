warpfit_test(device USES warpfit_source)
