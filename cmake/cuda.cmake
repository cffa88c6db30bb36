# Sets MEMPROF_HAS_CUDA, and enables the language if it is true.
set(MEMPROF_HAS_CUDA OFF)
set(oldest_nvcc 12.8)  # The first with --compress-mode.

set(MEMPROF_LACKS_NVCC OFF CACHE INTERNAL "For tools/build, which says so")
if(NOT MEMPROF_CUDA)
  return()
endif()

find_program(MEMPROF_NVCC NAMES $ENV{CUDACXX} nvcc PATHS /usr/local/cuda/bin)
execute_process(COMMAND ${MEMPROF_NVCC} --version OUTPUT_VARIABLE nvcc_banner)
if(NOT nvcc_banner MATCHES "release ([0-9.]+)" OR CMAKE_MATCH_1 VERSION_LESS oldest_nvcc)
  message(STATUS "No nvcc ${oldest_nvcc} or later: building for the CPU only")
  set(MEMPROF_LACKS_NVCC ON CACHE INTERNAL "")
  return()
endif()

set(MEMPROF_HAS_CUDA ON)
set(CMAKE_CUDA_COMPILER ${MEMPROF_NVCC})
set(CMAKE_CUDA_ARCHITECTURES "90;75-virtual" CACHE STRING "Machine code for the H100; PTX for the rest")
# Each program chooses its runtime: NVIDIA's, or the PTX interpreter.
set(CMAKE_CUDA_RUNTIME_LIBRARY None)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # CMake before 3.25.2 does not know it.
# Uncompressed PTX is what the interpreter reads.
if(MEMPROF_TESTS)
  string(APPEND CMAKE_CUDA_FLAGS " --compress-mode=none")
else()
  string(APPEND CMAKE_CUDA_FLAGS " -Xfatbin=-compress-all")
endif()
string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr --extended-lambda")
