if(NOT MEMPROF_HAS_CUDA)
  add_library(memprof_kernels STATIC not_built.cpp)
  target_link_libraries(memprof_kernels PUBLIC memprof_options)
  add_library(memprof_cuda_runtime INTERFACE)
  return()
endif()

# All kernels as one file, since nvcc takes far longer over CUB's headers than over any of them.
# CMake's own unity build covers CUDA only from 3.31.
file(GLOB kernels CONFIGURE_DEPENDS *.cu)
list(TRANSFORM kernels REPLACE "(.+)" "#include \"\\1\"\n")
string(CONCAT includes ${kernels})
file(CONFIGURE OUTPUT all_kernels.cu CONTENT "${includes}")

add_library(memprof_kernels STATIC
  ${CMAKE_CURRENT_BINARY_DIR}/all_kernels.cu
  cards.cpp
  cuda_backend.cpp
  cuda_stages.cpp
  device_order.cpp
  devices.cpp
  transfer.cpp)
set_target_properties(memprof_kernels PROPERTIES UNITY_BUILD ON)
target_link_libraries(memprof_kernels PUBLIC memprof_options PRIVATE memprof_engine fmt::fmt ${CMAKE_DL_LIBS})
# No kernel may spill on an H100. Whoever builds for another card or Toolkit is not held to that.
if(MEMPROF_TESTS AND CMAKE_CUDA_ARCHITECTURES STREQUAL "90;75-virtual" AND CUDAToolkit_VERSION MATCHES "^13\\.0")
  target_compile_options(memprof_kernels PRIVATE
    $<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=--warn-on-spills,--warning-as-error>)
endif()
target_include_directories(memprof_kernels SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

add_library(memprof_cuda_runtime INTERFACE)
target_link_libraries(memprof_cuda_runtime INTERFACE CUDA::cudart_static)
