# The programs that bench/run measures. Those that need a peer are built where it is installed, and only on request.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(bench DEPENDS lapse_cli lapse_nvtx lapse_openusd example_pathtracer example_server)

function(add_bench name source)
  add_executable(bench_${name} EXCLUDE_FROM_ALL programs/${source})
  set_target_properties(bench_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS} ${ARGN})
  add_dependencies(bench bench_${name})
endfunction()

foreach(name crowd gated lapse nested paced realistic spaced)
  add_bench(${name} ${name}.c lapse)
endforeach()

add_bench(uftrace nested.c)
target_compile_options(bench_uftrace PRIVATE -pg -DTRACE_DISABLE)
target_link_options(bench_uftrace PRIVATE -pg)

pkg_check_modules(LTTNG QUIET IMPORTED_TARGET lttng-ust>=2.13)
if(LTTNG_FOUND)
  add_bench(lttng lttng.c PkgConfig::LTTNG)
  target_include_directories(bench_lttng PRIVATE programs)
endif()

find_path(PEER_PREFIX include/pxr/base/trace/trace.h NO_DEFAULT_PATH
          PATHS ENV LAPSE_PEERS $ENV{HOME}/.cache/lapse/peers PATH_SUFFIXES python)
if(PEER_PREFIX)
  add_bench(nvtx nvtx.c)
  target_include_directories(bench_nvtx SYSTEM PRIVATE ${PEER_PREFIX}/targets/x86_64-linux/include)
  add_bench(shapes shapes.c lapse)
  target_include_directories(bench_shapes SYSTEM PRIVATE ${PEER_PREFIX}/targets/x86_64-linux/include)
  add_bench(openusd openusd.cpp usd_trace usd_tf usd_js usd_arch usd_python tbb python3.11)
  target_include_directories(bench_openusd SYSTEM PRIVATE ${PEER_PREFIX}/include ${PEER_PREFIX}/include/python3.11)
  target_compile_options(bench_openusd PRIVATE -Wno-deprecated)
  target_link_directories(bench_openusd PRIVATE ${PEER_PREFIX}/lib)
endif()
