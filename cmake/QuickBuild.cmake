# What keeps the first build short. Most of a file's compile time goes to parsing the standard library and to
# instantiating and optimising the same templates again, so headers are precompiled and files are compiled in batches.
option(WARPFIT_UNITY "Compile each module's files in batches" ON)

# A batch of this much source compiles in about 20 s, and editing one of its files costs that much.
set(WARPFIT_BATCH_BYTES 70000)

# Code in these folders waits for compilers, or runs for milliseconds, and never inside a timed region. It is only
# lightly optimised.
set(WARPFIT_COLD_CODE
    "^src/(cli|scaffold|explore|problem_file|frontend|problems|exports|formats/t1)/"
    "^src/(tune|capture|source)/[^/]*$")
list(JOIN WARPFIT_COLD_CODE "|" WARPFIT_COLD_CODE)

set(WARPFIT_STANDARD_HEADERS
    <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <cstdint> <cstring> <deque> <filesystem> <functional>
    <limits> <map> <memory> <mutex> <numeric> <optional> <random> <set> <span> <stdexcept> <string> <string_view>
    <thread> <unordered_map> <variant> <vector>)

# warpfit_precompile(name HEADER...) makes a target whose precompiled header others reuse.
function(warpfit_precompile name)
  file(CONFIGURE OUTPUT "${name}.cpp" CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  warpfit_target_defaults(${name})
  target_precompile_headers(${name} PRIVATE ${WARPFIT_STANDARD_HEADERS} ${ARGN})
endfunction()

# Replaces `files` of a target by as few generated files as hold them. The files all have the same options.
# CMake's own UNITY_BUILD leaves out every file that has options of its own, as the back ends' and the cold ones do, and
# names the others by absolute paths, which ccache and scripts/tidy.py cannot share between checkouts.
function(warpfit_batch target name files)
  set(properties COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
  set(total 0)
  foreach(file IN LISTS files)
    file(SIZE "${PROJECT_SOURCE_DIR}/${file}" bytes)
    math(EXPR total "${total} + ${bytes}")
  endforeach()
  math(EXPR last "${total} / ${WARPFIT_BATCH_BYTES}")
  set(done 0)
  foreach(file IN LISTS files)
    file(SIZE "${PROJECT_SOURCE_DIR}/${file}" bytes)
    math(EXPR batch "(${done} + ${bytes} / 2) * (${last} + 1) / (${total} + 1)")
    math(EXPR done "${done} + ${bytes}")
    # With a relative path, every checkout has the same text, and ccache serves them all.
    string(APPEND text_${batch} "#include \"${file}\"\n")
    set_property(SOURCE "${PROJECT_SOURCE_DIR}/${file}" TARGET_DIRECTORY ${target} PROPERTY HEADER_FILE_ONLY ON)
  endforeach()
  list(GET files 0 first)
  foreach(batch RANGE ${last})
    set(output "${PROJECT_BINARY_DIR}/batches/${name}_${batch}.cpp")
    file(CONFIGURE OUTPUT "${output}" CONTENT "${text_${batch}}")
    target_sources(${target} PRIVATE "${output}")
    foreach(property IN LISTS properties)
      get_property(value SOURCE "${PROJECT_SOURCE_DIR}/${first}" TARGET_DIRECTORY ${target} PROPERTY ${property})
      set_property(SOURCE "${output}" TARGET_DIRECTORY ${target} PROPERTY ${property} ${value})
    endforeach()
  endforeach()
endfunction()

# Call this after a module's folder has set all its sources and their options.
function(warpfit_speed_up target)
  target_precompile_headers(${target} REUSE_FROM warpfit_common_headers)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  set(groups "")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}" NORMALIZE)
    cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${source}" generated)
    if(generated OR NOT source MATCHES "\\.cpp$")
      continue()
    endif()
    file(RELATIVE_PATH file "${PROJECT_SOURCE_DIR}" "${source}")
    if(file MATCHES "${WARPFIT_COLD_CODE}")
      # At this level GCC cannot see that a std::optional is set, and warns falsely.
      set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
                   $<$<CONFIG:Release>:-Og> $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    endif()
    set(options "")
    foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS INCLUDE_DIRECTORIES)
      get_property(value SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
      string(APPEND options "${value}|")
    endforeach()
    string(MD5 group "${options}")
    list(APPEND groups ${group})
    list(APPEND files_${group} "${file}")
  endforeach()
  if(WARPFIT_UNITY)
    # GCC takes every file of a batch for a header, where a member of a file-local type would be a mistake.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
    list(REMOVE_DUPLICATES groups)
    foreach(group IN LISTS groups)
      list(FIND groups ${group} index)
      warpfit_batch(${target} ${target}_${index} "${files_${group}}")
    endforeach()
  endif()
endfunction()
