# A build written for Boehm, which knows nothing of Tansu.
cmake_minimum_required(VERSION 3.14)
project(client C CXX)

find_package(BDWgc 99 QUIET PATHS "${CMAKE_PREFIX_PATH}" NO_DEFAULT_PATH)
if(BDWgc_FOUND)
  message(FATAL_ERROR "a version from the future was accepted")
endif()
find_package(BDWgc 8.2.0 REQUIRED)

add_executable(which ../which.c)
target_link_libraries(which BDWgc::gc)

add_executable(graph ../../../../examples/graph.cpp)
target_link_libraries(graph BDWgc::gccpp)

install(TARGETS which graph)
