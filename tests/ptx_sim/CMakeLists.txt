# It has the name of the driver's library, so a program that links it finds it first.
add_library(ptx_sim_nvml SHARED nvml.cpp)
set_target_properties(ptx_sim_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
target_include_directories(ptx_sim_nvml PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(ptx_sim_nvml PRIVATE memprof_options)

add_library(ptx_sim STATIC
  arithmetic.cpp
  collectives.cpp
  decoder.cpp
  device_memory.cpp
  executor.cpp
  fat_binary.cpp
  lexer.cpp
  machine.cpp
  memory_access.cpp
  parser.cpp
  register_allocation.cpp
  runtime/devices.cpp
  runtime/launch.cpp
  runtime/memory.cpp
  runtime/synchronization.cpp
  special_registers.cpp
  stop.cpp
  streams.cpp)
target_compile_features(ptx_sim PUBLIC cxx_std_20)
target_include_directories(ptx_sim PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_include_directories(ptx_sim SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(ptx_sim PRIVATE ptx_sim_nvml fmt::fmt-header-only memprof_warnings)

# Every device test pays for the interpreter's speed, whatever the build type.
target_compile_options(ptx_sim PRIVATE -O2)
include(CheckCXXSourceRuns)
check_cxx_source_runs("int main() { return !__builtin_cpu_supports(\"x86-64-v3\"); }"
                      PTX_SIM_USE_AVX2)
if(PTX_SIM_USE_AVX2)
  target_compile_options(ptx_sim PRIVATE -march=x86-64-v3)
endif()

add_executable(ptx_sim_tests
  tests/cub_test.cu
  tests/instructions_test.cu
  tests/parser_test.cpp
  tests/runtime_test.cpp
  tests/seeded_bugs_test.cu)
# Two versions of PTX, whatever the product is built for, to test the choice between them.
set_target_properties(ptx_sim_tests PROPERTIES CUDA_ARCHITECTURES "75-virtual;90-virtual")
target_link_libraries(ptx_sim_tests PRIVATE ptx_sim GTest::gtest_main GTest::gmock memprof_warnings)
add_test(NAME ptx_sim_tests COMMAND ptx_sim_tests)
