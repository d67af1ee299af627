cmake_minimum_required(VERSION 3.22)
project(kiln VERSION 0.1.0 DESCRIPTION "A fast light baker for real-time renderers" LANGUAGES C)

option(KILN_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KILN_INSTALL "Add Kiln's files to what cmake --install installs" ${PROJECT_IS_TOP_LEVEL})
option(KILN_READ_ONLY "Build libkiln-read alone, which needs only Jansson and Nettle" OFF)
option(KILN_WARNINGS_AS_ERRORS "Stop at the first compiler warning" OFF)
option(KILN_FUZZ "Build tests/fuzz with libFuzzer, and everything with ASan and UBSan; needs Clang" OFF)
set(KILN_SANITIZE "" CACHE STRING "A list for -fsanitize=, such as address,undefined")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(NOT KILN_READ_ONLY)
  enable_language(CXX)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# No contraction: the same bytes whichever vector width the machine picks.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math -Wall -Wextra -Wshadow -Wvla -Wformat=2
  -Wno-missing-field-initializers
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  "$<$<BOOL:${KILN_WARNINGS_AS_ERRORS}>:-Werror>")
add_compile_definitions(_GNU_SOURCE KILN_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--as-needed)
if(KILN_FUZZ)
  set(KILN_SANITIZE address,undefined,fuzzer-no-link)
  add_compile_definitions(__SANITIZE_ADDRESS__) # as GCC does by itself; arenas then let ASan see overruns
  add_compile_definitions(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
endif()
if(KILN_SANITIZE)
  add_compile_options(-fsanitize=${KILN_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options($<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # instrumented loops cannot be vectorised
  add_link_options(-fsanitize=${KILN_SANITIZE})
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
include(cmake/libraries.cmake)
include(cmake/install.cmake)

if(KILN_BUILD_TESTS AND NOT KILN_READ_ONLY)
  enable_testing()
  include(cmake/tests.cmake)
endif()
