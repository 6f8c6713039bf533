# The man pages and shell completion, written by a program that is `lapse` with another main().
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "No man pages or shell completion: a cross build needs CMAKE_CROSSCOMPILING_EMULATOR for them")
  return()
endif()

lapse_sources(manual_sources tool/manual)
add_executable(lapse_manual_writer ${manual_sources})
set_target_properties(lapse_manual_writer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/manual)
get_target_property(cli_libraries lapse_cli LINK_LIBRARIES)
target_sources(lapse_manual_writer PRIVATE "$<FILTER:$<TARGET_OBJECTS:lapse_cli>,EXCLUDE,/cli/main[.]c[.]o$>")
target_link_libraries(lapse_manual_writer PRIVATE ${cli_libraries})
add_dependencies(lapse_manual_writer lapse_cli)

add_custom_command(OUTPUT manual/man1/lapse.1 manual/lapse manual/_lapse
                   COMMAND lapse_manual_writer ${PROJECT_BINARY_DIR}/manual
                   DEPENDS lapse_manual_writer COMMENT "Writing the man pages and shell completion" VERBATIM)
add_custom_target(lapse_manual ALL DEPENDS manual/man1/lapse.1)
