# Builds a baked probe volume into an executable. With Kiln installed, from a folder outside any repository:
#     kiln bake --scene <examples>/room
#     cmake -S <examples>/embed -B build -DVOLUME=tmp/bakes/room/room && cmake --build build
#     build/embed
cmake_minimum_required(VERSION 3.22)
project(embed C)

set(VOLUME "" CACHE PATH "The folder of a baked probe volume")
if(NOT EXISTS ${VOLUME}/manifest.json)
  message(FATAL_ERROR "Pass -DVOLUME=<the folder of a baked probe volume>")
endif()
if(NOT TARGET kiln::read-static)
  find_package(kiln 0.1 REQUIRED)
endif()

# One row of a C table for each file: its name, its bytes and their number.
file(GLOB names CONFIGURE_DEPENDS LIST_DIRECTORIES false RELATIVE ${VOLUME} ${VOLUME}/*)
list(FILTER names INCLUDE REGEX "^[a-z0-9-]+\\.[a-z0-9]+$")
set(rows "")
foreach(name ${names})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${VOLUME}/${name})
  file(SIZE ${VOLUME}/${name} size)
  file(READ ${VOLUME}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND rows "{\"${name}\", \"${bytes}\", ${size}},\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/volume_files.inc "${rows}")

add_executable(embed main.c)
target_include_directories(embed PRIVATE ${PROJECT_BINARY_DIR})
target_link_libraries(embed PRIVATE kiln::read-static)
