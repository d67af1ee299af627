## Runs when Godot imports the model, and sets what glTF cannot say. The game never loads it.
## For an import script of your own, extend this one and call super().
@tool
extends EditorScenePostImport


func _post_import(scene: Node) -> Object:
	for node: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
		var has_lightmap: bool = node.get_meta("extras", {}).get("kiln_path") == str(scene.get_path_to(node))
		node.gi_mode = GeometryInstance3D.GI_MODE_STATIC if has_lightmap else GeometryInstance3D.GI_MODE_DYNAMIC
		# In the bake, a wall stops light from either side.
		node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_DOUBLE_SIDED
		var casts_shadow := false
		for surface in node.mesh.get_surface_count() if node.mesh else 0:
			var material := node.mesh.surface_get_material(surface)
			casts_shadow = casts_shadow or not material or _casts_shadow(material)
			if material is BaseMaterial3D:
				_adapt_material(material)
		if not casts_shadow:
			node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	return scene


func _adapt_material(material: BaseMaterial3D) -> void:
	var extras: Dictionary = material.get_meta("extras", {})
	material.diffuse_mode = BaseMaterial3D.DIFFUSE_LAMBERT  # as glTF and the bake have it; Godot's own is Burley's
	if not _casts_shadow(material) and material.transparency != BaseMaterial3D.TRANSPARENCY_DISABLED:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA  # the one kind that shadow maps leave out
	# Godot averages mipmaps in sRGB, which darkens them. This keeps floors on the larger ones.
	if material.texture_filter == BaseMaterial3D.TEXTURE_FILTER_LINEAR_WITH_MIPMAPS:
		material.texture_filter = BaseMaterial3D.TEXTURE_FILTER_LINEAR_WITH_MIPMAPS_ANISOTROPIC
	material.metallic_specular = extras.get("kiln_specular", material.metallic_specular)
	material.emission_on_uv2 = extras.get("kiln_emission_on_uv2", false)
	material.ao_on_uv2 = extras.get("kiln_occlusion_on_uv2", false)


func _casts_shadow(material: Material) -> bool:
	return material.get_meta("extras", {}).get("kiln_shadow", true)
