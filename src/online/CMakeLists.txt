warpfit_module(online_tuner EXCLUDE c_api.cpp USES warpfit_tune_core warpfit_workload PRIVATE warpfit_runtime)
target_include_directories(warpfit_online_tuner PUBLIC include ../runtime/include)

# A shared library that shows only its C functions, so a program needs none of the libraries that warpfit is built with
# and cannot clash with them. It hands the runtime's own objects to the program, so only the same release will do.
add_library(warpfit_online SHARED c_api.cpp)
add_library(warpfit::online ALIAS warpfit_online)
warpfit_target_defaults(warpfit_online)
set_target_properties(warpfit_online PROPERTIES EXPORT_NAME online INTERFACE_INCLUDE_DIRECTORIES ""
                      SOVERSION ${PROJECT_VERSION} LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
target_include_directories(warpfit_online PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(warpfit_online PRIVATE warpfit_online_tuner INTERFACE warpfit_runtime)
# It leaves a handler for the program's exit, so it must stay loaded.
target_link_options(warpfit_online PRIVATE "LINKER:-z,nodelete")
target_link_options(warpfit_online PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,--as-needed")
