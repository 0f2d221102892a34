warpfit_module(source USES warpfit_device)
