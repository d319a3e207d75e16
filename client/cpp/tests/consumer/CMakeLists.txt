# A project apart from the library. It takes an installed copy, or with WAYPOST_SOURCE the library's own folder.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES C CXX)

if(WAYPOST_SOURCE)
  add_subdirectory("${WAYPOST_SOURCE}" waypost EXCLUDE_FROM_ALL)
else()
  find_package(waypost 0.1 REQUIRED)
endif()
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE waypost::client waypost::stubs)
