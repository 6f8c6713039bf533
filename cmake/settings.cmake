# Compiler settings for Lapse's own targets. They are scoped to this directory, so none reaches a parent project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# The build tree has the shape of an installation, so the program finds its injection library in both the same way.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${LAPSE_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 LAPSE_RELEASE="${PROJECT_VERSION}")
include_directories(include src)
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
