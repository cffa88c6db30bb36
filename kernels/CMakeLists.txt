if(NOT MEMPROF_HAS_CUDA)
  add_library(memprof_kernels STATIC not_built.cpp)
  target_link_libraries(memprof_kernels PUBLIC memprof_options)
  add_library(memprof_cuda_runtime INTERFACE)
  return()
endif()

add_library(memprof_kernels STATIC
  boxes.cu
  carry.cu
  cuda_backend.cpp
  live_bytes.cu
  live_set.cu
  order.cu
  pair.cu
  radix_sort.cu
  sort_by_address.cu
  totals.cu
  uploader.cpp)
target_link_libraries(memprof_kernels PUBLIC memprof_options)
target_include_directories(memprof_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_library(memprof_cuda_runtime INTERFACE)
target_link_libraries(memprof_cuda_runtime INTERFACE CUDA::cudart_static)
