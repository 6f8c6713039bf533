# The tests compile the guests themselves, for each release. This target only tells clang-tidy how.
find_path(PEER_PREFIX include/pxr/base/trace/trace.h NO_DEFAULT_PATH
          PATHS ENV LAPSE_PEERS $ENV{HOME}/.cache/lapse/peers PATH_SUFFIXES python)
if(PEER_PREFIX)
  add_library(stock_guests OBJECT EXCLUDE_FROM_ALL guests/scenes.cpp guests/plugin.c)
  target_include_directories(stock_guests SYSTEM PRIVATE ${PEER_PREFIX}/include ${PEER_PREFIX}/include/python3.11)
  target_compile_definitions(stock_guests PRIVATE NAMESPACE="3pxr" NAME="name")
  target_compile_options(stock_guests PRIVATE -Wno-deprecated)
endif()
