warpfit_module(scaffold USES warpfit_frontend)
