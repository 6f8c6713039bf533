# The libraries with which the tool reads and writes other tools' formats.
pkg_check_modules(LAPSE_INTERCHANGE REQUIRED IMPORTED_TARGET yajl>=2)
target_link_libraries(lapse_tool PUBLIC PkgConfig::LAPSE_INTERCHANGE)
