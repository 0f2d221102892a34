warpfit_module(frontend USES warpfit_device PRIVATE nlohmann_json::nlohmann_json)
