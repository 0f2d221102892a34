warpfit_test(cpu USES warpfit_backends LABEL kernels)
add_subdirectory(ptx)
