# Reading, analysis and output, and the program that is their client.
find_package(PkgConfig REQUIRED)
pkg_check_modules(LAPSE_PACKAGES REQUIRED IMPORTED_TARGET glib-2.0>=2.68 libzstd zlib sqlite3)

lapse_sources(tool_sources format tool/read tool/analyze tool/output)
add_library(lapse_tool STATIC ${tool_sources})
target_link_libraries(lapse_tool PUBLIC PkgConfig::LAPSE_PACKAGES Threads::Threads m)

lapse_sources(cli_sources tool/cli tool/sample)
add_executable(lapse_cli ${cli_sources})
set_target_properties(lapse_cli PROPERTIES OUTPUT_NAME lapse)
pkg_check_modules(LAPSE_CURSES REQUIRED IMPORTED_TARGET ncursesw)
target_link_libraries(lapse_cli PRIVATE lapse_tool lapse_static PkgConfig::LAPSE_CURSES)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(lapse_cli PRIVATE LAPSE_INJECTION_LIBRARY="${bin_to_lib}/$<TARGET_FILE_NAME:lapse_nvtx>")
target_compile_definitions(lapse_cli PRIVATE LAPSE_OPENUSD_LIBRARY="${bin_to_lib}/$<TARGET_FILE_NAME:lapse_openusd>")
target_compile_definitions(lapse_cli PRIVATE LAPSE_FUNCTIONS_LIBRARY="${bin_to_lib}/$<TARGET_FILE_NAME:lapse_functions>")
