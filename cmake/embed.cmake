# kiln_embed(<target> <symbol> <file> [EXPAND_FROM <folder>] [DEPENDS <files>...])
# Gives <target> the file's text as `const char <symbol>[]`, ended by a zero.
# EXPAND_FROM replaces each #include "..." by that file's text, once.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(kiln_embed target symbol file)
    cmake_parse_arguments(ARG "" EXPAND_FROM DEPENDS ${ARGN})
    set(output ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${file} -DOUTPUT=${output} -DEXPAND_FROM=${ARG_EXPAND_FROM}
        -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${file} ${ARG_DEPENDS} ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

cmake_policy(VERSION 3.22)
file(READ ${INPUT} text)
while(EXPAND_FROM AND text MATCHES "#include \"([^\"]+)\"")
  set(line "${CMAKE_MATCH_0}")
  set(name "${CMAKE_MATCH_1}")
  file(READ ${EXPAND_FROM}/${name} included)
  string(REPLACE "#pragma once" "" included "${included}")
  if(INPUT MATCHES "\\.js$" AND name MATCHES "\\.glsl$") # it goes into a template literal
    string(REPLACE "`" "\\`" included "${included}")
  endif()
  string(FIND "${text}" "${line}" at)
  string(SUBSTRING "${text}" 0 ${at} before)
  string(SUBSTRING "${text}" ${at} -1 after)
  string(REPLACE "${line}" "" after "${after}")
  if(name IN_LIST seen)
    set(included "")
  endif()
  list(APPEND seen ${name})
  set(text "${before}${included}${after}")
endwhile()
string(HEX "${text}" hex)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE ${OUTPUT} "extern const char ${SYMBOL}[];\nconst char ${SYMBOL}[] = \"${bytes}\";\n")
