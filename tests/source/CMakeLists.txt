warpfit_test(source SOURCES editing_parameters_test.cpp edits_test.cpp offers_test.cpp USES warpfit_offers warpfit_db)
add_dependencies(source_tests warpfit)

# It captures an OpenCL program, whose driver the sanitizers would blame for leaks.
warpfit_test(patch LABEL e2e SOURCES patch_test.cpp USES warpfit_offers warpfit_db)
add_dependencies(patch_tests warpfit)
