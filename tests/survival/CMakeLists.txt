# Two plug-ins that use the host's library, and one that has a private copy.
foreach(name first second private)
  add_library(survival_${name} MODULE guests/plugin.c)
  target_compile_definitions(survival_${name} PRIVATE NAME="${name}")
  set_target_properties(survival_${name} PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
target_link_libraries(survival_first PRIVATE lapse)
target_link_libraries(survival_second PRIVATE lapse)
target_link_libraries(survival_private PRIVATE lapse_static)
target_link_options(survival_private PRIVATE LINKER:--exclude-libs,ALL)

add_executable(survival_clock guests/clock.c)
target_link_libraries(survival_clock PRIVATE lapse_static)

add_executable(survival_deferred guests/deferred.c)
target_include_directories(survival_deferred PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(survival_deferred PRIVATE lapse_static)

# These script the clocks, the allocator or the kernel, which a sanitizer does too.
if(NOT LAPSE_SANITIZE)
  foreach(name early machine sandboxed)
    add_executable(survival_${name} guests/${name}.c)
    target_link_libraries(survival_${name} PRIVATE lapse Threads::Threads)
  endforeach()
endif()
