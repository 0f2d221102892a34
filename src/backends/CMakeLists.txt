# One library holds every back end whose vendor's headers this machine has. The vendors' libraries are opened at run
# time and never linked.
warpfit_module(backends SOURCES registry.cpp USES warpfit_source PRIVATE fmt::fmt Threads::Threads)

# warpfit_backend(name) compiles <name>/*.cpp into the library and registers make_<name>_backend().
function(warpfit_backend name)
  file(GLOB sources CONFIGURE_DEPENDS "${name}/*.cpp")
  target_sources(warpfit_backends PRIVATE ${sources})
  string(TOUPPER "${name}" upper)
  set_property(SOURCE registry.cpp APPEND PROPERTY COMPILE_DEFINITIONS WARPFIT_WITH_${upper})
  set_property(GLOBAL APPEND PROPERTY WARPFIT_BACKENDS ${name})
endfunction()

# <name>/backend.cmake looks for what that back end needs and, if it is there, calls warpfit_backend().
foreach(name cuda hip opencl cpu)
  include("${CMAKE_CURRENT_SOURCE_DIR}/${name}/backend.cmake" OPTIONAL)
  get_property(built GLOBAL PROPERTY WARPFIT_BACKENDS)
  if(NOT name IN_LIST built)
    message(STATUS "warpfit: leaving out the ${name} back end: its headers were not found, or it is turned off")
  endif()
endforeach()

# What CUDA and HIP share.
if(cuda IN_LIST built OR hip IN_LIST built)
  file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
  file(GLOB gpu_headers CONFIGURE_DEPENDS gpu/include/*)
  target_sources(warpfit_backends PRIVATE ${gpu_sources})
  warpfit_embed(warpfit_backends FUNCTION gpu_dialect_headers BASE "${CMAKE_CURRENT_SOURCE_DIR}/gpu/include" FILES ${gpu_headers})
endif()
