warpfit_module(device USES warpfit_system PRIVATE ${CMAKE_DL_LIBS})
