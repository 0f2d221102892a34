# A task-based program that tunes itself, with an installed warpfit. docs/online.md explains it.
cmake_minimum_required(VERSION 3.22)
project(tasks LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(warpfit 0.1 REQUIRED)

add_executable(tasks tasks.cpp)
set_target_properties(tasks PROPERTIES CXX_STANDARD 17)
target_link_libraries(tasks PRIVATE warpfit::online Threads::Threads)
configure_file(tasks.toml tasks.toml COPYONLY)
