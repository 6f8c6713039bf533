# A user's project, which takes Lapse from a git URL or else from an installation.
cmake_minimum_required(VERSION 3.21)
project(outside LANGUAGES C)

if(LAPSE_URL)
  include(FetchContent)
  FetchContent_Declare(lapse GIT_REPOSITORY ${LAPSE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(lapse)
else()
  find_package(lapse 0.1 REQUIRED)
  add_executable(reporting reporting.c)
  target_link_libraries(reporting PRIVATE lapse::lapse lapse::report)
endif()

add_executable(linked linked.c)
target_link_libraries(linked PRIVATE lapse::lapse)
add_executable(linked_static linked.c)
target_link_libraries(linked_static PRIVATE lapse::static)
enable_testing()
