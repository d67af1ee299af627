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

add_library(kiln-read STATIC)
kiln_layers(kiln-read base texel artifact runtime)
target_link_libraries(kiln-read PUBLIC ${KILN_READ_DEPENDENCIES})

add_library(kiln-bake STATIC)
kiln_layers(kiln-bake bridge image import recipe scene device unwrap renderman bake export)
target_link_libraries(kiln-bake PUBLIC kiln-read ${KILN_BAKE_DEPENDENCIES})

add_executable(kiln)
kiln_layers(kiln cli)
target_link_libraries(kiln PRIVATE kiln-bake)
