# find_package(warpfit) gives warpfit::runtime, warpfit_tune() and warpfit_apply(), and warpfit::warpfit and
# warpfit::online where the program is installed too.
include(CMakeFindDependencyMacro)
find_dependency(SQLite3 3.36)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/warpfitTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/WarpfitFunctions.cmake")
