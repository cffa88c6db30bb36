add_library(memprof_warnings INTERFACE)
# A newer compiler's warning must not stop whoever only installs.
if(MEMPROF_TESTS)
  target_compile_options(memprof_warnings INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror>
    $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees overlapping copies in ordinary std::string code (its bug 105329).
  target_compile_options(memprof_warnings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # Each later release misjudges other libstdc++ code once it is inlined. CI's GCC 12 keeps these.
  target_compile_options(memprof_warnings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-array-bounds
    -Wno-maybe-uninitialized -Wno-stringop-overflow -Wno-stringop-overread -Wno-dangling-reference>)
endif()

if(MEMPROF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -w)
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
if(MEMPROF_SANITIZE OR MEMPROF_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(MEMPROF_SANITIZE_THREADS)
  set(sanitizers -fsanitize=thread)
  target_compile_options(memprof_warnings INTERFACE $<$<COMPILE_LANGUAGE:CXX>:-Wno-tsan>)
endif()
if(sanitizers)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${sanitizers};-Og;-g1;-D_GLIBCXX_ASSERTIONS>")
  add_compile_definitions(XXH_NO_INLINE_HINTS)  # -Og cannot inline what xxHash would force.
  add_link_options(${sanitizers})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # The instrumentation misleads this warning. Other builds keep it.
    add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-maybe-uninitialized>)
  endif()
endif()

# Everything that the project compiles links this.
add_library(memprof_options INTERFACE)
target_link_libraries(memprof_options INTERFACE memprof_warnings)
target_include_directories(memprof_options INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})

# Only for these builds, since clang-tidy cannot read what GCC has precompiled.
if(sanitizers)
  foreach(header algorithm functional map memory optional ostream ranges span stop_token string
      unordered_map vector fmt/format.h)
    target_precompile_headers(memprof_options INTERFACE
      "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endif()

# Links a program to the library, and after that to the CUDA runtime that its kernels are to call.
function(memprof_link_program target runtime)
  target_link_libraries(${target} PRIVATE ${ARGN} memprof memprof_kernels ${runtime})
endfunction()
