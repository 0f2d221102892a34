warpfit_test(source USES warpfit_offers warpfit_db)
add_dependencies(source_tests warpfit)
