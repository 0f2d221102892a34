# Consumers in each language that link the runtime alone. Each prints the same lines for the same store.
add_executable(runtime_consumer_c consumer.c)
set_target_properties(runtime_consumer_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
add_executable(runtime_consumer_cpp consumer.cpp)
set_target_properties(runtime_consumer_cpp PROPERTIES CXX_STANDARD 17)
foreach(consumer runtime_consumer_c runtime_consumer_cpp)
  target_compile_options(${consumer} PRIVATE -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror)
  target_link_libraries(${consumer} PRIVATE warpfit::runtime)
endforeach()

add_executable(runtime_consumer_opencl opencl_consumer.cpp)
target_link_libraries(runtime_consumer_opencl PRIVATE warpfit::runtime ${CMAKE_DL_LIBS})

warpfit_test(runtime SOURCES runtime_test.cpp USES warpfit_db warpfit::runtime)
add_dependencies(runtime_tests runtime_consumer_c runtime_consumer_cpp)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  add_executable(runtime_consumer_fortran consumer.f90 ${PROJECT_SOURCE_DIR}/src/runtime/include/warpfit/runtime.f90)
  target_link_libraries(runtime_consumer_fortran PRIVATE warpfit::runtime)
  add_dependencies(runtime_tests runtime_consumer_fortran)
endif()
