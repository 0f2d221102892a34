# How a module of this project is declared.

find_program(WARPFIT_CCACHE ccache)
if(WARPFIT_CCACHE AND PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # With paths made relative to the checkout, every checkout reuses the same objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1
                                  CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1 "${WARPFIT_CCACHE}")
endif()
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The project's warnings and include roots.
function(warpfit_target_defaults target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${WARPFIT_WERROR}>:-Werror>)
  # Left alone, GCC spends a tenth of its time collecting garbage to stay under 128 MB, and does not inline within a
  # position-independent library.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432
                                           -fno-semantic-interposition>)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>
                                              $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endfunction()

# warpfit_module(name [SOURCES ...] [EXCLUDE ...] [USES ...] [PRIVATE ...]) makes the library warpfit_<name> from
# SOURCES, or else from every .cpp below the current folder that no inner module has. USES
# are public dependencies.
function(warpfit_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;EXCLUDE;USES;PRIVATE")
  if(NOT module_SOURCES)
    file(GLOB_RECURSE module_SOURCES CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
    list(REMOVE_ITEM module_SOURCES ${module_EXCLUDE})
    file(GLOB inner_modules RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */CMakeLists.txt)
    foreach(inner IN LISTS inner_modules)
      get_filename_component(folder "${inner}" DIRECTORY)
      list(FILTER module_SOURCES EXCLUDE REGEX "^${folder}/")
    endforeach()
  endif()
  add_library(warpfit_${name} STATIC ${module_SOURCES})
  warpfit_target_defaults(warpfit_${name})
  target_link_libraries(warpfit_${name} PUBLIC ${module_USES} PRIVATE ${module_PRIVATE})
  set_property(GLOBAL APPEND PROPERTY WARPFIT_MODULES warpfit_${name})
endfunction()

# warpfit_embed(target FUNCTION f BASE dir FILES ...) compiles files into the target. The generated
# `std::span<const warpfit::EmbeddedFile> warpfit::f()` names each by its path below BASE.
function(warpfit_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 embed "" "FUNCTION;BASE" "FILES")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${embed_FUNCTION}.cpp")
  set(script "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DFUNCTION=${embed_FUNCTION}" "-DBASE=${embed_BASE}" "-DFILES=${embed_FILES}"
            "-DOUTPUT=${output}" -P "${script}"
    DEPENDS ${embed_FILES} "${script}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(warpfit_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()
