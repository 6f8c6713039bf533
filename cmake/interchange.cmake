# The libraries with which the tool reads and writes other tools' formats.
pkg_check_modules(LAPSE_INTERCHANGE REQUIRED IMPORTED_TARGET yajl>=2.1 libprotobuf-c)
target_link_libraries(lapse_tool PUBLIC PkgConfig::LAPSE_INTERCHANGE)

find_program(LAPSE_PROTOC protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})
function(lapse_messages folder name)
  set(schemas ${PROJECT_SOURCE_DIR}/src/tool/${folder})
  add_custom_command(OUTPUT ${generated}/${name}.pb-c.c ${generated}/${name}.pb-c.h
                     COMMAND ${LAPSE_PROTOC} --proto_path=${schemas} --c_out=${generated} ${name}.proto
                     DEPENDS ${schemas}/${name}.proto COMMENT "Generating the messages of ${name}" VERBATIM)
  target_sources(lapse_tool PRIVATE ${generated}/${name}.pb-c.c)
endfunction()
lapse_messages(read/perfetto perfetto)
lapse_messages(output/export perfetto_samples)
lapse_messages(output/export pprof)
target_include_directories(lapse_tool SYSTEM PRIVATE ${generated})
