cmake_minimum_required(VERSION 3.20)
project(waypost VERSION 0.1.0 DESCRIPTION "A client for the Waypost navigation service" LANGUAGES C CXX)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
option(WAYPOST_BUILD_TESTS "Build the tests, the example and the benchmark" OFF)

macro(waypost_find)
  find_package(${ARGV})
endmacro()
include(cmake/dependencies.cmake)

# The generated messages and stubs.
cmake_path(SET schema NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../../proto")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${schema}" "${schema}/waypost/v1/*.proto")
foreach(file IN LISTS files)
  string(REPLACE ".proto" "" stem "${generated}/${file}")
  list(APPEND inputs "${schema}/${file}")
  list(APPEND messages "${stem}.pb.cc" "${stem}.pb.h")
  file(STRINGS "${schema}/${file}" services REGEX "^service ")
  if(services)
    list(APPEND service_files "${schema}/${file}")
    list(APPEND stubs "${stem}.grpc.pb.cc" "${stem}.grpc.pb.h")
  endif()
endforeach()
set(details "${CMAKE_CURRENT_SOURCE_DIR}/src/error_details.proto")
list(APPEND messages "${generated}/error_details.pb.cc")
add_custom_command(
  OUTPUT ${messages} ${stubs}
  COMMAND protobuf::protoc -I "${schema}" -I "${CMAKE_CURRENT_SOURCE_DIR}/src" "--cpp_out=${generated}" ${inputs} "${details}"
  COMMAND protobuf::protoc -I "${schema}" "--grpc_out=${generated}"
          "--plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin>" ${service_files}
  DEPENDS ${inputs} "${details}"
  VERBATIM)

add_library(waypost_messages STATIC ${messages})
target_include_directories(waypost_messages SYSTEM PUBLIC
  "$<BUILD_INTERFACE:${generated}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(waypost_messages PUBLIC protobuf::libprotobuf)

add_library(waypost_stubs STATIC ${stubs})
target_link_libraries(waypost_stubs PUBLIC waypost_messages gRPC::grpc++)

add_library(waypost_client STATIC src/batches.cc src/client.cc src/deck.cc src/deck_call.cc src/transport.cc src/wire.cc)
target_include_directories(waypost_client PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(waypost_client PRIVATE waypost_messages gRPC::grpc++ Threads::Threads)

foreach(name client messages stubs)
  add_library(waypost::${name} ALIAS waypost_${name})
  target_compile_features(waypost_${name} PUBLIC cxx_std_17)
  # Game cores often load their scripts as shared libraries.
  set_target_properties(waypost_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(package "${CMAKE_INSTALL_LIBDIR}/cmake/waypost")
  write_basic_package_version_file(waypost-config-version.cmake COMPATIBILITY AnyNewerVersion)
  install(TARGETS waypost_client waypost_messages waypost_stubs EXPORT waypost-targets)
  install(EXPORT waypost-targets NAMESPACE waypost:: DESTINATION "${package}")
  install(DIRECTORY include/waypost "${generated}/waypost" TYPE INCLUDE FILES_MATCHING PATTERN "*.h")
  install(FILES cmake/dependencies.cmake cmake/waypost-config.cmake
    "${CMAKE_CURRENT_BINARY_DIR}/waypost-config-version.cmake" DESTINATION "${package}")
  install(FILES ../../LICENSE-APACHE ../../LICENSE-MIT TYPE DOC)
else()
  set_target_properties(waypost_stubs PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(WAYPOST_BUILD_TESTS)
  foreach(program examples/bots tests/passengers tests/path_cost)
    cmake_path(GET program FILENAME name)
    add_executable(${name} ${program}.cc)
    target_link_libraries(${name} PRIVATE waypost::client)
    target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  endforeach()
  target_compile_options(waypost_client PRIVATE -Wall -Wextra -Werror)
  enable_testing()
  add_test(NAME passengers COMMAND passengers "${CMAKE_CURRENT_SOURCE_DIR}/../src/deck/vectors.txt")
endif()
