find_package(tomlplusplus REQUIRED)
warpfit_module(workload USES warpfit_device warpfit_frontend PRIVATE tomlplusplus::tomlplusplus)
