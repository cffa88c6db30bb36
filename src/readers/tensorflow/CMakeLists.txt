# Generated code is a system header and a library of its own, so that it is held to no warning.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/messages.pb)
add_custom_command(OUTPUT ${generated}.cc ${generated}.h
  COMMAND ${protoc} --cpp_out=${PROJECT_BINARY_DIR}/src readers/tensorflow/messages.proto
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/src
  DEPENDS messages.proto)
add_library(memprof_tensorflow_messages STATIC ${generated}.cc)
target_include_directories(memprof_tensorflow_messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/src)
target_link_libraries(memprof_tensorflow_messages PUBLIC protobuf Threads::Threads)
memprof_optimise(-O2 memprof_tensorflow_messages)
