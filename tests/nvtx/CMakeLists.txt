# The decoder is tested alone. Guests are programs built on NVIDIA's own headers, which scripts/peers installs.
set(inject ${PROJECT_SOURCE_DIR}/src/runtime/nvtx/inject)
add_executable(nvtx_decoder decoder.c ${inject}/fields.c ${inject}/payload.c ${inject}/scalar.c ${inject}/schema.c)
target_link_libraries(nvtx_decoder PRIVATE PkgConfig::CMOCKA PkgConfig::LAPSE_PACKAGES)
add_test(NAME nvtx/decoder.c COMMAND nvtx_decoder)

find_path(NVTX_HEADERS nvtx3/nvToolsExtCounters.h NO_DEFAULT_PATH
          PATHS ENV LAPSE_PEERS $ENV{HOME}/.cache/lapse/peers PATH_SUFFIXES python/targets/x86_64-linux/include)
if(NOT NVTX_HEADERS)
  return()
endif()

# NVTX's CUDA and OpenCL headers need nothing of those two but the types of their handles.
set(stand_ins ${CMAKE_CURRENT_BINARY_DIR}/include)
foreach(header cuda.h cuda_runtime.h driver_types.h CL/cl.h)
  configure_file(guests/handles.h ${stand_ins}/${header} COPYONLY)
endforeach()

file(GLOB guests CONFIGURE_DEPENDS guests/*.c guests/*.cpp)
foreach(guest ${guests})
  get_filename_component(stem ${guest} NAME_WE)
  if(stem STREQUAL tool)
    add_library(nvtx_tool MODULE ${guest})
    set_target_properties(nvtx_tool PROPERTIES PREFIX "" SUFFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  else()
    add_executable(nvtx_${stem} ${guest})
  endif()
  target_include_directories(nvtx_${stem} SYSTEM PRIVATE ${NVTX_HEADERS} ${stand_ins})
  target_link_libraries(nvtx_${stem} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(nvtx_mixed PRIVATE lapse)
set_target_properties(nvtx_early_fork PROPERTIES ENABLE_EXPORTS ON)
