add_library(memprof_graph STATIC
  array_rules.cpp
  costs.cpp
  flatten.cpp
  math_rules.cpp
  schedule.cpp
  shapes.cpp
  tensor.cpp)
target_link_libraries(memprof_graph PUBLIC memprof_model PRIVATE fmt::fmt)
