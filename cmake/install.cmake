# The components are `program`, `library` and, in python/, `python`.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The program writes its own completions, so they cannot fall behind it.
function(memprof_install_completion shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completion.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:memprof-gpu>\" completion ${shell}
    OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)" COMPONENT program)
  install(FILES ${script} DESTINATION ${shared_folder}/${folder} RENAME ${name} COMPONENT program)
endfunction()
set(shared_folder ${CMAKE_INSTALL_DATADIR})
if(SKBUILD)
  set(shared_folder ${SKBUILD_DATA_DIR}/share)
endif()
memprof_install_completion(bash bash-completion/completions memprof-gpu)
memprof_install_completion(zsh zsh/site-functions _memprof-gpu)

if(SKBUILD)
  install(TARGETS memprof-gpu DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT program)
  return()
endif()
install(TARGETS memprof-gpu COMPONENT program)

# All layers and the CUDA runtime in one shared library, so that its users link nothing else.
file(CONFIGURE OUTPUT exported.map CONTENT "{ global: *7memprof*; local: *; };\n")
add_library(memprof_shared SHARED
  $<TARGET_OBJECTS:memprof> $<TARGET_OBJECTS:memprof_busy> $<TARGET_OBJECTS:memprof_page>
  $<TARGET_OBJECTS:memprof_render>)
memprof_link_program(memprof_shared memprof_cuda_runtime)
target_link_options(memprof_shared PRIVATE
  LINKER:--no-undefined LINKER:--version-script=${PROJECT_BINARY_DIR}/exported.map)
target_compile_features(memprof_shared INTERFACE cxx_std_20)
# Programs keep compiling with later releases, but must be compiled again.
set_target_properties(memprof_shared PROPERTIES
  OUTPUT_NAME memprof EXPORT_NAME memprof SOVERSION ${PROJECT_VERSION})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/memprof)
install(TARGETS memprof_shared EXPORT memprof LIBRARY COMPONENT library
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/memprof TYPE INCLUDE COMPONENT library)
install(EXPORT memprof FILE memprof-config.cmake NAMESPACE memprof::
  DESTINATION ${package_folder} COMPONENT library)
write_basic_package_version_file(memprof-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/memprof-config-version.cmake
  DESTINATION ${package_folder} COMPONENT library)
