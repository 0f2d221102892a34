warpfit_test(frontend USES warpfit_frontend)
