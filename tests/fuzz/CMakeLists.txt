add_library(exercise OBJECT exercise.cpp)
target_link_libraries(exercise PUBLIC memprof fmt::fmt simdjson::simdjson)

# Every build compiles the entry point, so that it is linted. Only one has libFuzzer to link.
add_library(fuzzer_entry OBJECT fuzzer.cpp)
target_link_libraries(fuzzer_entry PUBLIC exercise TBB::tbb)
if(MEMPROF_FUZZ)
  add_executable(memprof-fuzz)
  memprof_link_program(memprof-fuzz memprof_cuda_runtime exercise fuzzer_entry)
  target_link_options(memprof-fuzz PRIVATE -fsanitize=fuzzer)
endif()
