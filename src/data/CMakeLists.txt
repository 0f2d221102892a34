warpfit_module(data USES warpfit_frontend)
