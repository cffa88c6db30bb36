add_library(memprof_test_support STATIC
  support/files.cpp
  support/xspace.cpp)
target_link_libraries(memprof_test_support
  PUBLIC memprof_readers memprof_writers GTest::gtest_main GTest::gmock fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE isal protozero zstd)
target_compile_definitions(memprof_test_support PRIVATE MEMPROF_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# Tests spend their time in the library, so optimising them would only slow the build.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_executable(host_tests
  readers/xplane_test.cpp
)
memprof_link_program(host_tests memprof_cuda_runtime memprof_test_support)
add_test(NAME host_tests COMMAND host_tests)

if(MEMPROF_HAS_CUDA)
  add_subdirectory(ptx_sim)
  add_executable(memprof-gpu-sim)
  memprof_link_program(memprof-gpu-sim ptx_sim memprof_cli)
endif()
