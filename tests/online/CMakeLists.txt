find_package(SQLite3 REQUIRED)
warpfit_test(online USES warpfit::online warpfit_db SQLite::SQLite3)

# The same small program in each language. The C one also runs under MPI.
add_executable(online_consumer_c consumer.c)
set_target_properties(online_consumer_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(online_consumer_c PRIVATE -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(online_consumer_c PRIVATE warpfit::online)
add_dependencies(online_tests online_consumer_c)

find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(online_consumer_mpi consumer.c)
  target_compile_definitions(online_consumer_mpi PRIVATE WITH_MPI)
  target_link_libraries(online_consumer_mpi PRIVATE warpfit::online MPI::MPI_C)
  add_dependencies(online_tests online_consumer_mpi)
endif()

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(online_consumer_fortran consumer.f90 ${PROJECT_SOURCE_DIR}/src/runtime/include/warpfit/runtime.f90
                                         ${PROJECT_SOURCE_DIR}/src/online/include/warpfit/online.f90)
  target_link_libraries(online_consumer_fortran PRIVATE warpfit::online)
  add_dependencies(online_tests online_consumer_fortran)
endif()
