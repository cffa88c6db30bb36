add_library(memprof_test_support STATIC
  support/files.cpp
  support/hlo_proto.cpp
  support/riegeli.cpp
  support/xspace.cpp)
target_link_libraries(memprof_test_support
  PUBLIC memprof_readers memprof_replay memprof_render GTest::gtest_main GTest::gmock fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE isal protozero zstd)
target_compile_definitions(memprof_test_support PRIVATE MEMPROF_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

if(MEMPROF_HAS_CUDA)
  add_subdirectory(frameworks)
  add_subdirectory(ptx_sim)
  add_executable(memprof-gpu-sim)
  memprof_link_program(memprof-gpu-sim ptx_sim memprof_cli)
endif()

# It takes a minute, so only .ci/full runs it.
add_executable(long_series_test engine/long_series_test.cpp)
target_link_libraries(long_series_test PRIVATE memprof_engine GTest::gtest_main)

# Tests spend their time in the library, so optimising them would only slow the build.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O0>)

add_subdirectory(fuzz)

add_library(engine_properties OBJECT
  engine/oracle.cpp
  engine/properties.cpp)
target_link_libraries(engine_properties PUBLIC memprof_test_support)

set(tested_folders exports graph io job model pack questions readers render replay report)
list(TRANSFORM tested_folders APPEND /*.cpp)
file(GLOB_RECURSE host_test_sources CONFIGURE_DEPENDS ${tested_folders})
add_executable(host_tests engine/cpu_test.cpp ${host_test_sources})
memprof_link_program(host_tests memprof_cuda_runtime engine_properties exercise memprof_test_support nettle protozero)
memprof_precompile(host_tests fmt/format.h gmock/gmock.h xxhash.h)
add_test(NAME host_tests COMMAND host_tests --gtest_filter=-*damage.*)
add_test(NAME host_tests_of_damage COMMAND host_tests --gtest_filter=*damage.*)

add_test(NAME cli_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/cli_test.sh
  $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate>)
add_test(NAME comparing_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/comparing_test.sh
  $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate>)
add_test(NAME exports_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/exports_test.py
  $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate> $<BOOL:${MEMPROF_SANITIZE}>)
add_test(NAME generator_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/generator_test.sh
  $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate>)
add_test(NAME job_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/job_test.py
  $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate> $<BOOL:${MEMPROF_SANITIZE}>)
add_test(NAME manual_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/manual_test.py
  $<TARGET_FILE:memprof-gpu>)
add_test(NAME gate_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/gate_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME further_limits_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/further_limits_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME usage_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/usage_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME processes_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/processes_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME logs_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/logs_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME archives_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/archives_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME other_recordings_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/other_recordings_test.py
  $<TARGET_FILE:memprof-gpu>)
add_test(NAME run_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/run_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME safety_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/safety_test.py $<TARGET_FILE:memprof-gpu>)
add_test(NAME repair_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/repair_test.py $<TARGET_FILE:memprof-gpu>)
if(NOT MEMPROF_SANITIZE)  # These cap the address space, and watch the process from outside.
  add_test(NAME limits_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/limits_test.py $<TARGET_FILE:memprof-gpu>)
  add_test(NAME runaway_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/runaway_test.py $<TARGET_FILE:memprof-gpu>)
  add_test(NAME faults_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/faults_test.py
    $<TARGET_FILE:memprof-gpu> $<TARGET_FILE:memprof-generate>)
endif()
if(NOT MEMPROF_SANITIZE)
  add_test(NAME install_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/cmake_test.sh
    ${PROJECT_BINARY_DIR} $<BOOL:${MEMPROF_HAS_CUDA}>)
endif()
add_test(NAME structure_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/structure_test.sh)

if(MEMPROF_PYTHON)
  add_test(NAME python_tests
    COMMAND ${MEMPROF_PYTHON_EXECUTABLE} -B -m pytest --quiet ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python_tests PROPERTIES TIMEOUT 900 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;MEMPROF_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endif()

if(MEMPROF_HAS_CUDA)
  add_library(cuda_test_cases OBJECT kernels/cuda_test.cpp)
  target_link_libraries(cuda_test_cases PUBLIC memprof_test_support)
  target_include_directories(cuda_test_cases SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})

  # The same objects twice: for tools/gpu-kit to run on a GPU, and for the interpreter.
  add_executable(cuda_tests)
  memprof_link_program(cuda_tests memprof_cuda_runtime cuda_test_cases engine_properties)
  add_executable(cuda_tests-sim kernels/auto_test.cpp kernels/failure_test.cpp kernels/farm_test.cpp)
  if(NOT MEMPROF_SANITIZE)  # The counts are the same there, and take minutes.
    target_sources(cuda_tests-sim PRIVATE kernels/traffic_test.cpp)
  endif()
  memprof_link_program(cuda_tests-sim ptx_sim cuda_test_cases engine_properties memprof_generator)
  add_test(NAME cuda_tests-sim COMMAND cuda_tests-sim)
  add_test(NAME slow_start_test COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/slow_start_test.sh
    $<TARGET_FILE:memprof-gpu-sim> $<TARGET_FILE:memprof-generate>)
endif()
