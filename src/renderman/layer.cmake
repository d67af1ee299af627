kiln_embed(${target} sl_standard_library ${CMAKE_CURRENT_LIST_DIR}/sl/library.sl)

file(GLOB standard_shaders CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/shaders/*.sl)
foreach(shader ${standard_shaders})
  cmake_path(GET shader STEM shader_name)
  kiln_embed(${target} sl_shader_${shader_name} ${shader})
endforeach()
