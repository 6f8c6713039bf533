# Writes FOLDER/viewer.c, which holds the bundled script and style sheet as C strings. Run with cmake -P.
function(embed symbol file)
  file(READ ${FOLDER}/${file} hex HEX)
  string(REGEX REPLACE "(................................................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "'\\\\x\\1'," characters "${hex}")
  file(APPEND ${FOLDER}/viewer.c "const char ${symbol}[] = {\n${characters}0 };\n")
endfunction()

file(WRITE ${FOLDER}/viewer.c "/* Generated from viewer/src. */\n")
embed(viewer_script main.js)
embed(viewer_style style.css)
