# tools/install-packages installs all of these.
find_package(Threads REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(simdjson REQUIRED)

# For libraries that ship no CMake package on Debian. Archives are preferred, so that a built
# program needs little from the machine that it is copied to. Not all of them are position-
# independent, so Python's extension takes the shared libraries.
function(memprof_find target header)
  find_path(${target}_include ${header} REQUIRED)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${${target}_include})
  if(ARGN)
    find_library(${target}_library NAMES lib${ARGN}.a ${ARGN} REQUIRED)
    find_library(${target}_shared_library NAMES ${ARGN} REQUIRED)
    set(in_extension $<STREQUAL:$<TARGET_PROPERTY:TYPE>,MODULE_LIBRARY>)
    target_link_libraries(${target} INTERFACE
      $<IF:${in_extension},${${target}_shared_library},${${target}_library}>)
  endif()
endfunction()

memprof_find(protozero protozero/pbf_reader.hpp)
memprof_find(xxhash xxhash.h)
target_compile_definitions(xxhash INTERFACE XXH_INLINE_ALL)
memprof_find(isal isa-l/igzip_lib.h isal)
memprof_find(zstd zstd.h zstd)
memprof_find(brotli_common brotli/types.h brotlicommon)
memprof_find(brotli brotli/decode.h brotlidec)
target_link_libraries(brotli INTERFACE brotli_common)
memprof_find(snappy snappy-c.h snappy)
memprof_find(highwayhash highwayhash/c_bindings.h highwayhash)
memprof_find(protobuf google/protobuf/message.h protobuf)
find_program(protoc protoc REQUIRED)

if(MEMPROF_TESTS)
  find_package(GTest REQUIRED)
  find_package(benchmark REQUIRED)
  find_package(nlohmann_json REQUIRED)
endif()
