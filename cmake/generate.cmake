# Tables made from file names, so that adding a file is all it takes.

# heisen_embed(TARGET GLOB...): builds the matching files into TARGET, for core/asset.h.
# A file under generated/ is named from there.
function(heisen_embed target)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(data "")
  set(rows "")
  foreach(file IN LISTS files)
    string(REPLACE "${PROJECT_BINARY_DIR}/generated/" "" path "${file}")
    string(REPLACE "${PROJECT_SOURCE_DIR}/" "" path "${path}")
    string(MAKE_C_IDENTIFIER "asset_${path}" symbol)
    string(APPEND data "EMBED(${symbol}, \"${file}\");\n")
    string(APPEND rows "    {\"${path}\", ${symbol}, ${symbol}_end},\n")
  endforeach()
  set(source ${PROJECT_BINARY_DIR}/generated/assets.c)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/assets.c.in ${source} @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}")
  target_sources(${target} PRIVATE ${source})
endfunction()

# heisen_list(HEADER PREFIX): writes generated/HEADER with a line ENTRY(name) for each file PREFIXname.c.
function(heisen_list header prefix)
  file(GLOB paths CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${prefix}*.c)
  list(TRANSFORM paths REPLACE "^${prefix}(.*)\\.c$" "ENTRY(\\1)")
  list(JOIN paths "\n" lines)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header} CONTENT "${lines}\n")
endfunction()

# heisen_quote(HEADER FILE): writes generated/HEADER with FILE's bytes and a NUL, to initialise an array.
function(heisen_quote header file)
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header} CONTENT "${bytes}0\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
