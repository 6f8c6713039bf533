# The library that `lapse record --functions` preloads: all of liblapse, and the compiler's hooks. It has liblapse's
# soname, so a program that links that gets this instead, and its annotations, pauses and fibers share the hooks' lanes.
lapse_sources(functions_sources runtime/functions)
add_library(lapse_functions MODULE $<TARGET_OBJECTS:lapse_recorder> $<TARGET_OBJECTS:lapse_annotate>
                                   ${functions_sources})
set_target_properties(lapse_functions PROPERTIES OUTPUT_NAME lapse-functions)
# What stands in for a function of libc must have no version, and a version script can't list such a symbol.
set(library_script ${PROJECT_SOURCE_DIR}/cmake/exports/lapse.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${library_script})
file(READ ${library_script} functions_script)
string(REGEX REPLACE "local:[^;]*;" "" functions_script "${functions_script}")
file(GENERATE OUTPUT lapse-functions.map CONTENT "${functions_script}")
set_property(TARGET lapse_functions APPEND PROPERTY LINK_DEPENDS ${library_script})
target_link_options(lapse_functions PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/lapse-functions.map"
                    LINKER:-soname,$<TARGET_SONAME_FILE_NAME:lapse> LINKER:-z,nodelete LINKER:-z,now
                    LINKER:-Bsymbolic-functions)
target_link_libraries(lapse_functions PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT LAPSE_INSTALL AND NOT LAPSE_BUILD_TOOL)
  set_target_properties(lapse_functions PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
