# The libraries with which the tool reads and writes other tools' formats.
pkg_check_modules(LAPSE_INTERCHANGE REQUIRED IMPORTED_TARGET yajl>=2.1 libprotobuf-c)
target_link_libraries(lapse_tool PUBLIC PkgConfig::LAPSE_INTERCHANGE)

find_program(LAPSE_PROTOC protoc-c REQUIRED)
set(generated ${PROJECT_BINARY_DIR}/generated)
set(schemas ${PROJECT_SOURCE_DIR}/src/tool/read/perfetto)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/perfetto.pb-c.c ${generated}/perfetto.pb-c.h
                   COMMAND ${LAPSE_PROTOC} --proto_path=${schemas} --c_out=${generated} perfetto.proto
                   DEPENDS ${schemas}/perfetto.proto COMMENT "Generating Perfetto's messages" VERBATIM)
target_sources(lapse_tool PRIVATE ${generated}/perfetto.pb-c.c)
target_include_directories(lapse_tool SYSTEM PRIVATE ${generated})
