warpfit_test(graph USES warpfit_variants)
