# warpfit_tune() and warpfit_apply(), for the build of a simulation. docs/install.md describes them.
include_guard(GLOBAL)

# Sets `result` to the program's arguments for the PROBLEM, DB, DEVICE and SIZE that were parsed with the prefix `arg`.
function(_warpfit_subject result caller)
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "${caller}() cannot use: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT arg_PROBLEM)
    message(FATAL_ERROR "${caller}() needs a PROBLEM: a problem file, or a built-in's name")
  endif()
  if(arg_PROBLEM MATCHES "[./]")
    get_filename_component(arg_PROBLEM "${arg_PROBLEM}" ABSOLUTE)
  endif()
  if(NOT arg_DB)
    set(arg_DB "${CMAKE_BINARY_DIR}/warpfit.db")
  endif()
  get_filename_component(arg_DB "${arg_DB}" ABSOLUTE)

  set(arguments "${arg_PROBLEM}" --db "${arg_DB}")
  if(arg_DEVICE)
    list(APPEND arguments --device "${arg_DEVICE}")
  endif()
  foreach(size IN LISTS arg_SIZE)
    list(APPEND arguments --size "${size}")
  endforeach()
  set(${result} "${arguments}" PARENT_SCOPE)
endfunction()

# The package's own program; where only the runtime came in, the one on PATH.
function(_warpfit_program result)
  if(TARGET warpfit::warpfit)
    set(${result} warpfit::warpfit PARENT_SCOPE)
  else()
    find_program(WARPFIT_PROGRAM warpfit REQUIRED)
    set(${result} "${WARPFIT_PROGRAM}" PARENT_SCOPE)
  endif()
endfunction()

# warpfit_tune(name PROBLEM p [DB file] [DEVICE d] [SIZE k=v,... ...] [ALL] [OPTIONS ...])
# Makes a target that tunes. It runs when it is asked for, or with ALL in every build.
function(warpfit_tune name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ALL" "PROBLEM;DB;DEVICE" "SIZE;OPTIONS")
  _warpfit_subject(subject warpfit_tune)
  _warpfit_program(program)
  set(all "")
  if(arg_ALL)
    set(all ALL)
  endif()
  add_custom_target(${name} ${all} COMMAND "${program}" tune ${subject} ${arg_OPTIONS} USES_TERMINAL VERBATIM)
  set_target_properties(${name} PROPERTIES WARPFIT_SUBJECT "${subject}" WARPFIT_ALL ${arg_ALL})
endfunction()

# warpfit_apply(target {TUNING name | PROBLEM p [DB file] [DEVICE d] [SIZE k=v,...]} [HEADER file] [STRICT]
#               [ALLOW_STALE] [OPTIONS ...])
# Exports a header, tuned.hpp unless named, onto the target's include path before each build. The file changes, and so
# rebuilds the target, only when the values do. Once the source or the problem has changed, the header has the defaults.
# With STRICT, that or an untuned export fails the build. With ALLOW_STALE, the header keeps the stale values.
function(warpfit_apply target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "STRICT;ALLOW_STALE" "TUNING;PROBLEM;DB;DEVICE;SIZE;HEADER" "OPTIONS")
  if(NOT arg_TUNING)
    _warpfit_subject(subject warpfit_apply)
  elseif(arg_PROBLEM OR arg_DB OR arg_DEVICE OR arg_SIZE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "With TUNING, warpfit_apply() takes only HEADER, STRICT, ALLOW_STALE and OPTIONS")
  else()
    get_target_property(subject ${arg_TUNING} WARPFIT_SUBJECT)
    get_target_property(tunes_in_every_build ${arg_TUNING} WARPFIT_ALL)
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER tuned.hpp)
  endif()
  _warpfit_program(program)
  if(arg_STRICT)
    list(APPEND arg_OPTIONS --strict)
  endif()
  if(arg_ALLOW_STALE)
    list(APPEND arg_OPTIONS --allow-stale)
  endif()

  set(include_folder "${CMAKE_CURRENT_BINARY_DIR}/warpfit_tuned/${target}")
  set(header "${include_folder}/${arg_HEADER}")
  get_filename_component(folder "${header}" DIRECTORY)
  string(MAKE_C_IDENTIFIER "${target}_${arg_HEADER}" exporter)
  add_custom_target(${exporter}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
    COMMAND "${program}" export ${subject} --as header --or-defaults -o "${header}" ${arg_OPTIONS}
    BYPRODUCTS "${header}"
    COMMENT "Exporting ${arg_HEADER}"
    VERBATIM)
  if(tunes_in_every_build)
    add_dependencies(${exporter} ${arg_TUNING})
  endif()
  add_dependencies(${target} ${exporter})
  target_include_directories(${target} PRIVATE "${include_folder}")
endfunction()
