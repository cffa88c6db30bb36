# PyTorch loads the driver and NVML by these names.
set(folder ${PROJECT_BINARY_DIR}/stand-in)
add_library(stand_in SHARED EXCLUDE_FROM_ALL stand_in.cpp)
target_compile_features(stand_in PRIVATE cxx_std_20)
target_include_directories(stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(stand_in PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${folder})
add_custom_command(TARGET stand_in POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink libcuda.so.1 ${folder}/libnvidia-ml.so.1)
