add_library(bench_cases OBJECT
  engine_bench.cpp
  reader_bench.cpp
  whatif_bench.cpp)
target_link_libraries(bench_cases PUBLIC memprof_replay memprof_readers memprof_generator benchmark::benchmark_main)

add_executable(memprof-bench)
memprof_link_program(memprof-bench memprof_cuda_runtime bench_cases)
if(MEMPROF_HAS_CUDA)
  target_sources(bench_cases PRIVATE device_bench.cpp)
  target_include_directories(bench_cases SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  # On the interpreter, whose CUDA times say nothing about hardware. It can tell the host's share.
  add_executable(memprof-bench-sim host_share_bench.cpp)
  memprof_link_program(memprof-bench-sim ptx_sim bench_cases)
endif()
