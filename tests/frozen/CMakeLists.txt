add_executable(frozen_kinds kinds.c)
target_link_libraries(frozen_kinds PRIVATE lapse_tool)
file(GLOB traces CONFIGURE_DEPENDS traces/*.lapse)
add_test(NAME frozen/kinds COMMAND frozen_kinds ${traces})
