warpfit_module(problems USES warpfit_variants)
