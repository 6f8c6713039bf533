# What `lapse record --sample` needs. Only the program links these libraries: the report library reads names from traces.
pkg_check_modules(LAPSE_ELFUTILS REQUIRED IMPORTED_TARGET libdw>=0.171 libelf)
find_library(LAPSE_DEMANGLER iberty REQUIRED)
target_link_libraries(lapse_cli PRIVATE PkgConfig::LAPSE_ELFUTILS ${LAPSE_DEMANGLER})

# The library that `lapse record --sample` preloads where perf_event_open is refused. It goes into every program of the
# run, and reads their stacks, so it is never built with a sanitizer.
lapse_sources(sample_sources runtime/sample runtime/os)
add_library(lapse_sample MODULE ${sample_sources})
set_target_properties(lapse_sample PROPERTIES OUTPUT_NAME lapse-sample)
lapse_exports(lapse_sample)
target_compile_options(lapse_sample PRIVATE -fno-sanitize=all -ffunction-sections)
target_link_options(lapse_sample PRIVATE -fno-sanitize=all LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections)
target_link_libraries(lapse_sample PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(lapse_cli PRIVATE LAPSE_SAMPLE_LIBRARY="${bin_to_lib}/$<TARGET_FILE_NAME:lapse_sample>")
add_dependencies(lapse_cli lapse_sample)
