warpfit_module(energy USES warpfit_device)
