find_package(tomlplusplus REQUIRED)
warpfit_module(problem_file USES warpfit_source PRIVATE tomlplusplus::tomlplusplus)
