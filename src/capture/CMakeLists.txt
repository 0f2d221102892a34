warpfit_module(capture USES warpfit_frontend PRIVATE warpfit_scaffold warpfit_workload)

add_subdirectory(injected)
get_property(injected GLOBAL PROPERTY WARPFIT_CAPTURE_LIBRARIES)
add_custom_target(warpfit_capture_libraries DEPENDS ${injected})
