find_package(cereal REQUIRED)
warpfit_module(measure USES warpfit_workload warpfit_energy PRIVATE cereal::cereal)
set_source_files_properties(compile_pool.cpp PROPERTIES COMPILE_DEFINITIONS WARPFIT_VERSION="${PROJECT_VERSION}")
