if(NOT DEFINED ENV{CONDA_PREFIX})  # conda-forge has only the shared library.
  set(Boost_USE_STATIC_LIBS ON)
endif()
find_package(Boost CONFIG COMPONENTS context)
if(NOT TARGET Boost::context)
  return()
endif()
warpfit_backend(cpu)
file(GLOB host_route CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/host/*.cpp")
file(GLOB ptx_route CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/ptx/route/*.cpp")
target_sources(warpfit_backends PRIVATE ${host_route} ${ptx_route})
file(GLOB_RECURSE cpu_headers CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/include/*")
warpfit_embed(warpfit_backends FUNCTION cpu_kernel_headers BASE "${CMAKE_CURRENT_LIST_DIR}/include" FILES ${cpu_headers})
# What nvcc declares in every source is written once, for all the compilers that lack it.
set(dialect "${CMAKE_CURRENT_SOURCE_DIR}/gpu/include")
warpfit_embed(warpfit_backends FUNCTION cpu_dialect_headers BASE "${dialect}"
              FILES "${dialect}/warpfit_basics.h" "${dialect}/warpfit_math_constants.h")
add_subdirectory("${CMAKE_CURRENT_LIST_DIR}/ptx")
target_link_libraries(warpfit_backends PRIVATE Boost::context warpfit_ptx)
