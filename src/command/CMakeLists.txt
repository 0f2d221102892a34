warpfit_module(command USES warpfit_source)
