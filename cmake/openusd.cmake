# The library that `lapse record --openusd` preloads. It names scopes as the macros do.
lapse_sources(openusd_sources runtime/openusd)
add_library(lapse_openusd MODULE $<TARGET_OBJECTS:lapse_recorder> src/runtime/annotate/macros/site_name.c
                                 ${openusd_sources})
set_target_properties(lapse_openusd PROPERTIES OUTPUT_NAME lapse-openusd)
lapse_exports(lapse_openusd)
target_link_options(lapse_openusd PRIVATE LINKER:-z,nodelete LINKER:-z,now)
target_link_libraries(lapse_openusd PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT LAPSE_INSTALL AND NOT LAPSE_BUILD_TOOL)
  set_target_properties(lapse_openusd PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
