# What `cmake --install` lays out. Every path in it is relative, so the result can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/warpfit")

install(TARGETS warpfit_runtime EXPORT warpfitTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY src/runtime/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# What has been released stays working, so any later version will do.
write_basic_package_version_file("${PROJECT_BINARY_DIR}/package/warpfitConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion)
install(FILES cmake/package/warpfitConfig.cmake cmake/package/WarpfitFunctions.cmake
              "${PROJECT_BINARY_DIR}/package/warpfitConfigVersion.cmake"
        DESTINATION "${package_folder}")
install(EXPORT warpfitTargets NAMESPACE warpfit:: DESTINATION "${package_folder}")

file(RELATIVE_PATH includes_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/package/warpfit.pc.in package/warpfit.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/warpfit.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(NOT TARGET warpfit)
  return()
endif()

# The program looks for libraries in lib/warpfit, where the tarball carries them, and then where it was linked to
# them, such as in a conda environment. The older kind of path also serves those libraries' own needs.
set(bundle_folder "${CMAKE_INSTALL_LIBDIR}/warpfit")
file(RELATIVE_PATH bundle_from_program "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}/warpfit")
set_property(TARGET warpfit APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bundle_from_program}")
# A path that is changed on installing is padded with empty entries until then, and each means the working folder.
set_target_properties(warpfit PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
target_link_options(warpfit PRIVATE LINKER:--disable-new-dtags)

install(TARGETS warpfit EXPORT warpfitTargets RUNTIME_DEPENDENCY_SET libraries)
install(RUNTIME_DEPENDENCY_SET libraries
        # The host's own must serve, because its drivers and its compiler are built against them.
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so"
        LIBRARY DESTINATION "${bundle_folder}" COMPONENT bundled_libraries EXCLUDE_FROM_ALL)

# Its libraries are among the program's, so the tarball carries them too.
set_target_properties(warpfit_online PROPERTIES INSTALL_RPATH "$ORIGIN/warpfit" INSTALL_RPATH_USE_LINK_PATH ON
                                                BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS warpfit_online EXPORT warpfitTargets INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY src/online/include/ TYPE INCLUDE)
configure_file(cmake/package/warpfit-online.pc.in package/warpfit-online.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/package/warpfit-online.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The program finds these by this path from its own folder.
get_property(capture_libraries GLOBAL PROPERTY WARPFIT_CAPTURE_LIBRARIES)
install(TARGETS ${capture_libraries} LIBRARY DESTINATION libexec/warpfit)
if(TARGET warpfit_mpi)
  # It must load the very MPI that it was built with, so that is never bundled.
  set_target_properties(warpfit_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS warpfit_mpi LIBRARY DESTINATION libexec/warpfit)
endif()

# The program writes its own manual page and completion, so they cannot drift from its options.
add_custom_command(
  OUTPUT package/warpfit.1 package/warpfit.bash
  COMMAND warpfit manual > package/warpfit.1
  COMMAND warpfit completion bash > package/warpfit.bash
  DEPENDS warpfit)
add_custom_target(warpfit_help ALL DEPENDS package/warpfit.1 package/warpfit.bash)
install(FILES "${PROJECT_BINARY_DIR}/package/warpfit.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/package/warpfit.bash" RENAME warpfit
        DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md TYPE DOC OPTIONAL)
