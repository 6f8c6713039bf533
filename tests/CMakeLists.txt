# Each folder here tests one area, and its files are found by name:
#   test_NAME.c                 a cmocka test of internals
#   test_NAME.py                pytest scenarios that use Lapse as a user does; conftest.py has their fixtures
#   programs/NAME.c or .cpp     a program for those to run, linked with the shared library
#   CMakeLists.txt              anything that needs more
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
include_directories(support)

file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     */test_*.c */test_*.py */programs/*.c */programs/*.cpp */CMakeLists.txt)
foreach(file ${files})
  string(REGEX MATCH "^[^/]+" area ${file})
  get_filename_component(stem ${file} NAME_WE)
  if(file MATCHES "CMakeLists.txt$")
    add_subdirectory(${area})
  elseif(file MATCHES "/programs/")
    add_executable(${area}_${stem} ${file})
    target_link_libraries(${area}_${stem} PRIVATE $<$<STREQUAL:${area},library>:lapse_report>)
    target_link_libraries(${area}_${stem} PRIVATE lapse Threads::Threads ${CMAKE_DL_LIBS} m)
  elseif(file MATCHES "\\.c$")
    add_executable(${area}_${stem} ${file})
    target_link_libraries(${area}_${stem} PRIVATE lapse_tool lapse_static PkgConfig::CMOCKA)
    add_test(NAME ${area}/${stem}.c COMMAND ${area}_${stem})
  else()
    add_test(NAME ${area}/${stem} COMMAND ${PYTEST} ${CMAKE_CURRENT_SOURCE_DIR}/${file})
    set_tests_properties(${area}/${stem} PROPERTIES ENVIRONMENT LAPSE_BUILD=${PROJECT_BINARY_DIR} TIMEOUT 600)
  endif()
endforeach()

# The longest start first, so that none is left to run alone at the end.
set_tests_properties(viewer/test_page openusd/test_api python/test_spark gaps/test_property PROPERTIES COST 60)
