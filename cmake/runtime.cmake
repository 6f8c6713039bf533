# What runs inside the user's program, on libc alone: the library, shared and static, and the NVTX injection library.
find_package(Threads REQUIRED)

lapse_sources(recorder_sources format runtime/os runtime/run runtime/record runtime/support)
list(FILTER recorder_sources EXCLUDE REGEX /src/runtime/os/sampling/)
add_library(lapse_recorder OBJECT ${recorder_sources})

lapse_sources(annotate_sources runtime/annotate runtime/nvtx/forward)
add_library(lapse_annotate OBJECT ${annotate_sources})
add_library(lapse SHARED $<TARGET_OBJECTS:lapse_recorder> $<TARGET_OBJECTS:lapse_annotate>)
add_library(lapse_static STATIC $<TARGET_OBJECTS:lapse_recorder> $<TARGET_OBJECTS:lapse_annotate>)
lapse_shared_library(lapse)
lapse_public_headers(lapse_static)
set_target_properties(lapse_static PROPERTIES OUTPUT_NAME lapse)
# Events may come after dlclose, and after exit handlers have run.
target_link_options(lapse PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions)
foreach(library lapse lapse_static)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
add_library(lapse::lapse ALIAS lapse)
add_library(lapse::static ALIAS lapse_static)

lapse_sources(inject_sources runtime/nvtx/inject)
add_library(lapse_nvtx MODULE $<TARGET_OBJECTS:lapse_recorder> ${inject_sources})
set_target_properties(lapse_nvtx PROPERTIES OUTPUT_NAME lapse-nvtx)
lapse_exports(lapse_nvtx)
target_link_options(lapse_nvtx PRIVATE LINKER:-z,nodelete LINKER:-z,now)
target_link_libraries(lapse_nvtx PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

# A parent project builds only what it links.
if(NOT LAPSE_INSTALL AND NOT LAPSE_BUILD_TOOL)
  set_target_properties(lapse_recorder lapse_annotate lapse lapse_static lapse_nvtx PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
