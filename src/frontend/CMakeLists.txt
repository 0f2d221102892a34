find_package(cereal REQUIRED)

# Only libclang's header is needed here. The library is opened at run time.
file(GLOB llvm_roots /usr/lib/llvm-1[7-9] /usr/lib/llvm-[2-9][0-9])
list(REVERSE llvm_roots)
find_path(WARPFIT_LIBCLANG_INCLUDE clang-c/Index.h HINTS ${llvm_roots} PATH_SUFFIXES include)
if(WARPFIT_LIBCLANG_INCLUDE)
  file(STRINGS "${WARPFIT_LIBCLANG_INCLUDE}/clang-c/Index.h" recent_libclang REGEX clang_getCursorBinaryOperatorKind)
endif()

file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
if(recent_libclang)
  file(GLOB clang_sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" clang/*.cpp)
  list(REMOVE_ITEM sources no_libclang.cpp)
else()
  message(STATUS "libclang 17 or later was not found, so warpfit will know no types but plain numbers")
endif()
warpfit_module(frontend SOURCES ${sources} ${clang_sources}
               USES warpfit_source PRIVATE nlohmann_json::nlohmann_json cereal::cereal)

if(recent_libclang)
  get_filename_component(llvm_root "${WARPFIT_LIBCLANG_INCLUDE}" DIRECTORY)
  target_include_directories(warpfit_frontend SYSTEM PRIVATE "${WARPFIT_LIBCLANG_INCLUDE}")
  target_compile_definitions(warpfit_frontend PRIVATE "WARPFIT_LLVM_ROOT=\"${llvm_root}\"")
  file(GLOB headers CONFIGURE_DEPENDS include/*.h)
  warpfit_embed(warpfit_frontend FUNCTION front_end_headers BASE "${CMAKE_CURRENT_SOURCE_DIR}/include" FILES ${headers})
endif()
