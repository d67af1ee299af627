## Runs when Godot imports the model, and sets what glTF cannot say. The game never loads it.
## For an import script of your own, extend this one and call super().
@tool
extends EditorScenePostImport

var _mirror_meshes: Dictionary[Mesh, Mesh] = {}


func _post_import(scene: Node) -> Object:
	for node: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
		if node.mesh:
			_adapt_node(node, str(scene.get_path_to(node)))
	return scene


func _adapt_node(node: MeshInstance3D, path: String) -> void:
	var extras: Dictionary = node.get_meta("extras", {})
	var has_lightmap: bool = extras.get("kiln_path") == path
	node.gi_mode = GeometryInstance3D.GI_MODE_STATIC if has_lightmap else GeometryInstance3D.GI_MODE_DYNAMIC
	if _is_mirrored(node):
		if not _mirror_meshes.has(node.mesh):
			_mirror_meshes[node.mesh] = _mirror_mesh(node.mesh)
		node.mesh = _mirror_meshes[node.mesh]
	var weights: Array = extras.get("kiln_weights", [])
	for i in mini(weights.size(), node.get_blend_shape_count()):
		node.set_blend_shape_value(i, weights[i])
	node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	for surface in node.mesh.get_surface_count():
		var material := node.mesh.surface_get_material(surface)
		if not material or _casts_shadow(material):
			node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_DOUBLE_SIDED  # as walls do in the bake
		if material is BaseMaterial3D:
			_adapt_material(material)


func _is_mirrored(node: Node) -> bool:
	return node is Node3D and (node.basis.determinant() < 0) != _is_mirrored(node.get_parent())


# Under a mirroring transform Godot takes a double-sided surface's front for its back, and lights it from behind.
func _mirror_mesh(mesh: ArrayMesh) -> ArrayMesh:
	var copy := ArrayMesh.new()
	var differs := false
	copy.resource_name = mesh.resource_name
	copy.blend_shape_mode = mesh.blend_shape_mode
	for i in mesh.get_blend_shape_count():
		copy.add_blend_shape(mesh.get_blend_shape_name(i))
	for surface in mesh.get_surface_count():
		var arrays := mesh.surface_get_arrays(surface)
		var kind := mesh.surface_get_primitive_type(surface)
		var material := mesh.surface_get_material(surface)
		var is_double_sided: bool = material is BaseMaterial3D and material.cull_mode == BaseMaterial3D.CULL_DISABLED
		if is_double_sided and kind == Mesh.PRIMITIVE_TRIANGLES and arrays[Mesh.ARRAY_INDEX]:
			arrays[Mesh.ARRAY_INDEX].reverse()
			differs = true
		var shapes := mesh.surface_get_blend_shape_arrays(surface)
		copy.add_surface_from_arrays(kind, arrays, shapes, {}, mesh.surface_get_format(surface))
		copy.surface_set_material(surface, material)
		copy.surface_set_name(surface, mesh.surface_get_name(surface))
	return copy if differs else mesh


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
