# A layer is a folder of src/: every source in it is built. A layer.cmake there adds its embedded files and options.
function(kiln_layers target)
  foreach(layer ${ARGN})
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.c src/${layer}/*.cpp)
    target_sources(${target} PRIVATE ${sources})
    file(GLOB_RECURSE extras CONFIGURE_DEPENDS src/${layer}/layer.cmake)
    foreach(extra ${extras})
      include(${extra})
    endforeach()
  endforeach()
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)
endfunction()

# These two archives keep their internal symbols, for the command and the tests. Users link those of install.cmake.
add_library(kiln-read STATIC)
kiln_layers(kiln-read base texel artifact runtime)
target_link_libraries(kiln-read PUBLIC ${KILN_READ_DEPENDENCIES})
if(KILN_READ_ONLY)
  return()
endif()

add_library(kiln-bake STATIC)
kiln_layers(kiln-bake
  bridge image import recipe scene device transport unwrap gltf_write renderman bake init export)
target_link_libraries(kiln-bake PUBLIC kiln-read ${KILN_BAKE_DEPENDENCIES})
target_include_directories(kiln-bake SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
# A unique symbol cannot be made local, and would then clash with a user's own copy.
target_compile_options(kiln-bake PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fno-gnu-unique>)

add_executable(kiln)
kiln_layers(kiln cli)
target_link_libraries(kiln PRIVATE kiln-bake)
