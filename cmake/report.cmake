# The library behind <lapse/report.h>. The program is a client of it, and holds a copy so that it stands alone.
lapse_sources(report_sources tool/library)
list(FILTER report_sources EXCLUDE REGEX "/(running[^/]*|capsule.c)$")
add_library(lapse_library OBJECT ${report_sources} ${viewer_output}/viewer.c)
target_link_libraries(lapse_library PUBLIC lapse_tool)
target_link_libraries(lapse_cli PRIVATE lapse_library)

add_library(lapse_report SHARED $<TARGET_OBJECTS:lapse_library> src/tool/library/running.c
            src/tool/library/running_usd.c src/tool/library/capsule.c)
set_target_properties(lapse_report PROPERTIES OUTPUT_NAME lapse-report)
lapse_shared_library(lapse_report)
# A thread's last error is freed by code in here, whenever that thread ends.
target_link_options(lapse_report PRIVATE LINKER:-z,nodelete LINKER:--as-needed)
target_link_libraries(lapse_report PRIVATE $<BUILD_INTERFACE:lapse_tool> PUBLIC lapse)
add_library(lapse::report ALIAS lapse_report)

# The headers under OpenUSD's own paths.
add_library(lapse_pxr INTERFACE)
target_include_directories(lapse_pxr INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/lapse/openusd/paths>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lapse/openusd/paths>)
target_link_libraries(lapse_pxr INTERFACE lapse_report)
add_library(lapse::pxr ALIAS lapse_pxr)
