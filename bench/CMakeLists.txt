add_library(bench_cases OBJECT
  engine_bench.cpp
  reader_bench.cpp
  whatif_bench.cpp)
target_link_libraries(bench_cases PUBLIC memprof_analysis memprof_readers memprof_generator benchmark::benchmark_main)

add_executable(memprof-bench)
memprof_link_program(memprof-bench memprof_cuda_runtime bench_cases)
if(MEMPROF_HAS_CUDA)
  # Only for trying tools/gpu-kit without a GPU. Its CUDA times say nothing about hardware.
  add_executable(memprof-bench-sim)
  memprof_link_program(memprof-bench-sim ptx_sim bench_cases)
endif()
