# tools/install-packages installs all of these.
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)

# For libraries that ship no CMake package on Debian. Archives are preferred, so that a built
# program needs little from the machine that it is copied to.
function(memprof_find target header)
  find_path(${target}_include ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_include})
  if(ARGN)
    find_library(${target}_library NAMES lib${ARGN}.a ${ARGN} REQUIRED)
    target_link_libraries(${target} INTERFACE ${${target}_library})
  endif()
endfunction()

memprof_find(protozero protozero/pbf_reader.hpp)
memprof_find(xxhash xxhash.h)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)
memprof_find(isal isa-l/igzip_lib.h isal)
memprof_find(zstd zstd.h zstd)
memprof_find(protobuf google/protobuf/message.h protobuf)
find_program(protoc protoc REQUIRED)

if(MEMPROF_TESTS)
  find_package(GTest REQUIRED)
  find_package(benchmark REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()
