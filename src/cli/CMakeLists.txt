find_package(CLI11 REQUIRED)
warpfit_module(cli EXCLUDE main.cpp
  USES warpfit_backends warpfit_problems warpfit_measure warpfit_explore warpfit_offers
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json warpfit_answers warpfit_exports warpfit_patch warpfit_scaffold warpfit_search
          warpfit_tune warpfit_db warpfit_formats warpfit_analysis warpfit_capture warpfit_program)
# Parsing takes no time to run and a long time to optimise. Not -O0: the linker would give the whole program this
# file's unoptimised copies of std::string's members.
set_source_files_properties(parser.cpp PROPERTIES COMPILE_OPTIONS -O1 COMPILE_DEFINITIONS WARPFIT_VERSION="${PROJECT_VERSION}")

add_executable(warpfit main.cpp)
warpfit_target_defaults(warpfit)
target_link_libraries(warpfit PRIVATE warpfit_cli warpfit_frontend)
set_target_properties(warpfit PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(warpfit warpfit_capture_libraries)
if(TARGET warpfit_mpi)
  add_dependencies(warpfit warpfit_mpi)
endif()
