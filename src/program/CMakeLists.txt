warpfit_module(program USES warpfit_capture warpfit_tune warpfit_formats
               PRIVATE warpfit_answers warpfit_backends warpfit_problems nlohmann_json::nlohmann_json)
