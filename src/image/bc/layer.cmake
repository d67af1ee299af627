if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/width8.c PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/width16.c PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mavx512dq")
endif()
