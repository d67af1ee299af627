kiln_embed(${target} bevy_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.rs)
kiln_embed(${target} godot_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.gd)
file(GLOB three_parts CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/loaders/three/*.js)
kiln_embed(${target} three_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.js
  EXPAND_FROM ${CMAKE_CURRENT_LIST_DIR}/loaders DEPENDS ${three_parts})
