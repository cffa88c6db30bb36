# One library for each layer, linked only to the layers that it may include.

memprof_add_library(memprof_model STATIC FOLDERS model)
target_link_libraries(memprof_model PUBLIC memprof_options xxhash PRIVATE TBB::tbb)

memprof_add_library(memprof_io STATIC FOLDERS io)
target_link_libraries(memprof_io PUBLIC memprof_model TBB::tbb PRIVATE Iconv::Iconv isal libarchive zstd)

memprof_add_library(memprof_engine STATIC FOLDERS engine)
target_link_libraries(memprof_engine PUBLIC memprof_model PRIVATE TBB::tbb)

memprof_add_library(memprof_graph STATIC FOLDERS graph)
target_link_libraries(memprof_graph PUBLIC memprof_model PRIVATE fmt::fmt)

memprof_add_library(memprof_pack STATIC FOLDERS pack)
target_link_libraries(memprof_pack PUBLIC memprof_io PRIVATE fmt::fmt protozero TBB::tbb)

add_subdirectory(readers/tensorflow)
memprof_add_library(memprof_readers STATIC SPLIT readers)
target_link_libraries(memprof_readers
  PUBLIC memprof_io memprof_pack
  PRIVATE memprof_graph memprof_tensorflow_messages brotli fmt::fmt nettle protozero re2 simdjson::simdjson snappy TBB::tbb zstd)

memprof_add_library(memprof_replay STATIC FOLDERS replay)
target_link_libraries(memprof_replay PUBLIC memprof_engine PRIVATE fmt::fmt TBB::tbb)

memprof_add_library(memprof_render STATIC FOLDERS render)
target_link_libraries(memprof_render PUBLIC memprof_model PRIVATE fmt::fmt isal)

# The public API. A program also links a CUDA runtime: memprof_cuda_runtime, or the interpreter.
# Most of this code runs once for each pool or file. The folders with loops over events are set apart.
set(busy_folders questions/growth questions/listings questions/predict questions/saved questions/whatif exports)
memprof_add_library(memprof_busy OBJECT FOLDERS ${busy_folders})
memprof_add_library(memprof STATIC FOLDERS job report SPLIT questions EXCEPT ${busy_folders})
add_subdirectory(report)
foreach(target memprof memprof_busy)
  target_link_libraries(${target}
    PUBLIC memprof_options
    PRIVATE memprof_readers memprof_replay memprof_render memprof_kernels
      fmt::fmt protozero simdjson::simdjson isal TBB::tbb Threads::Threads)
endforeach()
target_sources(memprof PRIVATE $<TARGET_OBJECTS:memprof_busy> $<TARGET_OBJECTS:memprof_page>)
target_compile_definitions(memprof PRIVATE MEMPROF_VERSION="${PROJECT_VERSION}")

file(GLOB recorder CONFIGURE_DEPENDS run/*.py ${PROJECT_SOURCE_DIR}/python/memprof_gpu/_recorder/*.py)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_recorder.cmake)
add_custom_command(OUTPUT recorder_files.cpp
  COMMAND ${CMAKE_COMMAND} "-Dfiles=${recorder}" -Doutput=recorder_files.cpp -P ${embed}
  DEPENDS ${embed} ${recorder}
  VERBATIM)
memprof_add_library(memprof_run STATIC FOLDERS run)
target_sources(memprof_run PRIVATE recorder_files.cpp)
target_link_libraries(memprof_run PUBLIC memprof PRIVATE memprof_io fmt::fmt)

memprof_add_library(memprof_cli OBJECT FOLDERS cli)
target_link_libraries(memprof_cli PUBLIC memprof memprof_run PRIVATE memprof_model memprof_render CLI11::CLI11 fmt::fmt)

add_executable(memprof-gpu)
memprof_link_program(memprof-gpu memprof_cuda_runtime memprof_cli)

memprof_optimise(-O2 memprof_graph memprof_pack memprof_replay memprof_render memprof_busy)
memprof_optimise(-O1 memprof memprof_run memprof_cli)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # A folder in one unit would use up GCC's allowance for inlining before its hottest loops.
  target_compile_options(memprof_readers PRIVATE --param=inline-unit-growth=200)
endif()
foreach(target memprof_readers memprof_busy memprof)
  memprof_precompile(${target} fmt/format.h xxhash.h)
endforeach()
