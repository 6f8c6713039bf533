# Bundles the TypeScript in viewer/ with the system's esbuild and d3, and makes viewer.c of the result.
find_program(LAPSE_ESBUILD esbuild REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_path(LAPSE_NODE_MODULES d3-scale/package.json
          PATHS /usr/share/nodejs /usr/lib/node_modules /usr/local/lib/node_modules ENV NODE_PATH
          DOC "The folder that holds d3-array, d3-color and d3-scale" REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(viewer_output ${PROJECT_BINARY_DIR}/viewer)
file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/src/*)
add_custom_command(
  OUTPUT ${viewer_output}/viewer.c
  BYPRODUCTS ${viewer_output}/main.js ${viewer_output}/style.css
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${LAPSE_NODE_MODULES}
          ${LAPSE_ESBUILD} main.ts style.css --bundle --minify --target=es2021 --log-level=warning
          --legal-comments=inline --outdir=${viewer_output}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${viewer_output} -P ${PROJECT_SOURCE_DIR}/viewer/embed.cmake
  DEPENDS ${viewer_sources} ${PROJECT_SOURCE_DIR}/viewer/embed.cmake ${PROJECT_SOURCE_DIR}/viewer/tsconfig.json
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/viewer/src
  COMMENT "Bundling the viewer"
  VERBATIM)
