warpfit_module(system USES warpfit_core fmt::fmt Threads::Threads PRIVATE PkgConfig::xxhash nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
