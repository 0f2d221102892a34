warpfit_module(capture USES warpfit_frontend warpfit_launch PRIVATE warpfit_scaffold)

add_subdirectory(injected)
get_property(injected GLOBAL PROPERTY WARPFIT_CAPTURE_LIBRARIES)
add_custom_target(warpfit_capture_libraries DEPENDS ${injected})
