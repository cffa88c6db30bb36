add_library(memprof_warnings INTERFACE)
# A newer compiler's warning must not stop whoever only installs.
if(MEMPROF_TESTS)
  target_compile_options(memprof_warnings INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror>
    $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings -Xcompiler=-Wall,-Wextra,-Werror>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC collects its garbage only past 512 MiB, which saves an eighth of the time on a typical unit.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=524288>)
  # GCC misjudges ordinary std::string code once it is inlined, the more so from precompiled headers.
  target_compile_options(memprof_warnings INTERFACE
    $<$<COMPILE_LANGUAGE:CXX>:-Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread>)
  if(CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    target_compile_options(memprof_warnings INTERFACE
      $<$<COMPILE_LANGUAGE:CXX>:-Wno-maybe-uninitialized -Wno-dangling-reference>)
  endif()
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

# Parsing the same headers again takes a quarter of a build. tools/lint precompiles them too.
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/common_headers.txt common_headers)

# Repays itself in a target of several folders. Further arguments are headers of its own.
function(memprof_precompile target)
  foreach(header IN LISTS common_headers ARGN)
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# A library of the C++ sources in some folders. Parsing headers and instantiating their templates is
# most of a build, so each of FOLDERS is compiled as one file, with all below it. So is each folder
# inside SPLIT, unless it is in EXCEPT. Names that are private to a file must differ within that unit.
function(memprof_add_library target type)
  cmake_parse_arguments(PARSE_ARGV 2 the "" "SPLIT" "FOLDERS;EXCEPT")
  add_library(${target} ${type})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS the_FOLDERS the_SPLIT)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folder}/*.cpp)
    foreach(source IN LISTS sources)
      set(unit ${folder})
      if(folder STREQUAL the_SPLIT AND source MATCHES "^(${folder}/[^/]+)/")
        set(unit ${CMAKE_MATCH_1})
      endif()
      if(NOT unit IN_LIST the_EXCEPT)
        string(MAKE_C_IDENTIFIER ${unit} group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
        target_sources(${target} PRIVATE ${source})
      endif()
    endforeach()
  endforeach()
endfunction()

# Less than a release's -O3, for targets in which that buys no speed.
function(memprof_optimise level)
  foreach(target IN LISTS ARGN)
    if(NOT sanitizers)
      target_compile_options(${target} PRIVATE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:${level}>)
    endif()
  endforeach()
endfunction()

# Links a program to the library, and after that to the CUDA runtime that its kernels are to call.
function(memprof_link_program target runtime)
  target_link_libraries(${target} PRIVATE ${ARGN} memprof memprof_kernels ${runtime})
endfunction()
