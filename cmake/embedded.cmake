# The library for machines with no operating system: the heap-only and core-only tiers.
set(LAPSE_MAX_CONTEXTS 16 CACHE STRING "The most tasks and interrupts that record")
set(LAPSE_MAX_OPEN_SCOPES 32 CACHE STRING "The most scopes that are open at once, in all contexts together")

file(GLOB sources CONFIGURE_DEPENDS src/runtime/embedded/*.c)
lapse_sources(tier_sources runtime/embedded/${LAPSE_TIER})
set(shared src/runtime/annotate/macros/literal.c)
if(LAPSE_TIER STREQUAL heap)
  lapse_sources(shared runtime/annotate/macros runtime/annotate/model runtime/support)
  list(APPEND shared src/runtime/annotate/color.c src/runtime/annotate/error.c src/format/encode.c)
endif()

add_library(lapse STATIC ${sources} ${tier_sources} ${shared} src/format/block.c src/format/crc32c.c)
add_library(lapse::lapse ALIAS lapse)
lapse_public_headers(lapse)
target_compile_options(lapse PRIVATE -ffreestanding -fno-stack-protector -ffunction-sections -fdata-sections)
target_compile_definitions(lapse PRIVATE $<$<STREQUAL:${LAPSE_TIER},heap>:LAPSE_TIER_HEAP>
                           LAPSE_MAX_CONTEXTS=${LAPSE_MAX_CONTEXTS} LAPSE_MAX_OPEN_SCOPES=${LAPSE_MAX_OPEN_SCOPES})
