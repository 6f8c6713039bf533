# What `lapse record --sample` needs. Only the program links these libraries: the report library reads names from traces.
pkg_check_modules(LAPSE_ELFUTILS REQUIRED IMPORTED_TARGET libdw>=0.171 libelf)
find_library(LAPSE_DEMANGLER iberty REQUIRED)
target_link_libraries(lapse_cli PRIVATE PkgConfig::LAPSE_ELFUTILS ${LAPSE_DEMANGLER})
