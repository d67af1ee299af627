# Each tests/<layer>/test_<name>.c is one cmocka program, test_<name>; each bench/<name>.c is bench_<name>.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support CONFIGURE_DEPENDS tests/support/*.c)
add_library(kiln-test-support STATIC ${support})
target_include_directories(kiln-test-support PUBLIC src tests)
target_link_libraries(kiln-test-support PUBLIC kiln-bake PkgConfig::CMOCKA)

file(GLOB tests CONFIGURE_DEPENDS tests/*/test_*.c)
foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  target_link_libraries(${name} PRIVATE kiln-test-support)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.c)
foreach(source ${benchmarks})
  cmake_path(GET source STEM name)
  add_executable(bench_${name} ${source})
  set_target_properties(bench_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
  target_include_directories(bench_${name} PRIVATE src)
  target_link_libraries(bench_${name} PRIVATE kiln-bake)
endforeach()

add_executable(runtime_answers tests/viewer/runtime_answers.c)
set_target_properties(runtime_answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
target_link_libraries(runtime_answers PRIVATE kiln-read)
