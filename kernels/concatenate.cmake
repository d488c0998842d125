# Joins the files INPUTS into OUTPUT, one source that needs none of the headers among them.
set(source "#include <cotenant/kernel.h>\n")
foreach(input IN LISTS INPUTS)
  file(READ ${input} text)
  string(REGEX REPLACE "#pragma once|#include (\"[^\"]*\"|<cotenant/kernel.h>)" "" text "${text}")
  get_filename_component(name ${input} NAME)
  string(APPEND source "#line 1 \"${name}\"\n${text}")
endforeach()
file(WRITE ${OUTPUT} "${source}")
