# For the build and for an installed copy, which each define `waypost_find`. A parent project may have made the targets.
waypost_find(Threads REQUIRED)
if(NOT TARGET protobuf::libprotobuf)
  # Newer releases of Protobuf need their own package file, and Debian's has none.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    waypost_find(Protobuf MODULE REQUIRED)
  endif()
endif()
if(NOT TARGET gRPC::grpc++)
  waypost_find(gRPC CONFIG REQUIRED)
endif()
