# The writer is part of the program rather than of its libraries, so its test compiles it again.
add_executable(samples_writer writer.c ${PROJECT_SOURCE_DIR}/src/tool/sample/writer.c)
target_link_libraries(samples_writer PRIVATE lapse_tool lapse_static PkgConfig::CMOCKA)
add_test(NAME samples/writer.c COMMAND samples_writer)
