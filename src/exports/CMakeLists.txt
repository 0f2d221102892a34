warpfit_module(exports USES warpfit_answers PRIVATE warpfit_formats warpfit_problems nlohmann_json::nlohmann_json)
warpfit_embed(warpfit_exports FUNCTION header_support_files BASE "${PROJECT_SOURCE_DIR}"
              FILES "${CMAKE_CURRENT_SOURCE_DIR}/header_lookup.inc"
                    "${PROJECT_SOURCE_DIR}/db/device_names.inc")
set_source_files_properties(provenance.cpp PROPERTIES COMPILE_DEFINITIONS "WARPFIT_VERSION=\"${PROJECT_VERSION}\"")
