add_subdirectory(core)
warpfit_module(tune EXCLUDE mpi_link.cpp USES warpfit_tune_core warpfit_measure warpfit_formats
               PRIVATE warpfit_backends warpfit_problems)

# The one part that links MPI is loaded only under mpirun or srun, so the program starts where MPI is not installed.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_library(warpfit_mpi MODULE mpi_link.cpp)
  warpfit_target_defaults(warpfit_mpi)
  target_compile_definitions(warpfit_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(warpfit_mpi PRIVATE MPI::MPI_C)
  set_target_properties(warpfit_mpi PROPERTIES PREFIX "" OUTPUT_NAME warpfit-mpi LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
else()
  message(STATUS "warpfit: no MPI found, so tuning under mpirun or srun is left out")
endif()
