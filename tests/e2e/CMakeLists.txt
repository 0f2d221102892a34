warpfit_test(e2e LABEL e2e USES warpfit_db nlohmann_json::nlohmann_json)
add_dependencies(e2e_tests warpfit no_locks runtime_consumer_c runtime_consumer_opencl)
