add_library(memprof_generator STATIC
  job.cpp
  kineto_writer.cpp
  pack_writer.cpp
  snapshot_writer.cpp
  stacks.cpp
  training_run.cpp
  xplane_writer.cpp)
target_link_libraries(memprof_generator PUBLIC memprof_io PRIVATE memprof_pack memprof_render fmt::fmt protozero TBB::tbb)

add_executable(memprof-generate main.cpp)
target_link_libraries(memprof-generate PRIVATE memprof_generator CLI11::CLI11)
# CLI11 is slow to optimise, and only runs once.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
