warpfit_module(verify USES warpfit_data)
