add_library(memprof_pack STATIC
  envelope.cpp
  invariants.cpp
  reader.cpp
  used_names.cpp
  writer.cpp)
target_link_libraries(memprof_pack PUBLIC memprof_io PRIVATE fmt::fmt protozero TBB::tbb)
