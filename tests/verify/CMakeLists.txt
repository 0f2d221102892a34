warpfit_test(verify LABEL kernels USES warpfit_measure warpfit_backends)
