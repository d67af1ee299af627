kiln_embed(${target} bevy_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.rs)
kiln_embed(${target} godot_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.gd)
kiln_embed(${target} three_loader ${CMAKE_CURRENT_LIST_DIR}/loaders/kiln.js)
