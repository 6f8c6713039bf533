# Compiler settings for Lapse's own targets. They are scoped to this directory, so none reaches a parent project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ${lapse_is_hosted})

# The build tree has the shape of an installation, so the program finds its injection library in both the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${LAPSE_WERROR}>:-Werror>)
# A parent project with no build type would otherwise measure its program with an unoptimised recorder.
if(lapse_is_hosted AND NOT CMAKE_C_FLAGS MATCHES "(^| )-O")
  add_compile_options($<$<CONFIG:>:-O2>)
endif()
# Events are written a member at a time, and a wide load of those would wait for the stores to retire.
if(lapse_is_hosted)
  add_compile_options(-fno-tree-slp-vectorize -fno-plt)
endif()
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 LAPSE_RELEASE="${PROJECT_VERSION}")
add_compile_definitions(LAPSE_ASSERTIONS=$<BOOL:${LAPSE_ASSERTIONS}>)
include_directories(BEFORE include src)
if(LAPSE_SANITIZE)
  add_compile_options(-fsanitize=${LAPSE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LAPSE_SANITIZE})
endif()

# Sets `variable` to the C files in the given folders of src/, at any depth.
function(lapse_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

function(lapse_public_headers target)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

# Exports only what cmake/exports/ lists under the library's name.
function(lapse_exports target)
  string(REPLACE _ - name ${target})
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports/${name}.map)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# A library that users link. Its soname changes only if a compiled program would break.
function(lapse_shared_library target)
  set_target_properties(${target} PROPERTIES SOVERSION 1 VERSION 1.${PROJECT_VERSION} INSTALL_RPATH $ORIGIN)
  lapse_public_headers(${target})
  lapse_exports(${target})
endfunction()
