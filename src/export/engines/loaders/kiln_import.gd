## Runs when Godot imports the model, and sets what glTF cannot say. The game never loads it.
## For an import script of your own, extend this one and call super().
@tool
extends EditorScenePostImport

const SHADOW_CUTOFF := 0.5

var _mirror_meshes: Dictionary[Mesh, Mesh] = {}
var _shadow_materials: Dictionary[Material, BaseMaterial3D] = {}


func _post_import(scene: Node) -> Object:
	for node: MeshInstance3D in scene.find_children("*", "MeshInstance3D"):
		if node.mesh:
			_adapt_node(node, str(scene.get_path_to(node)))
			if range(node.mesh.get_surface_count()).map(node.mesh.surface_get_material).any(_needs_cut_out):
				_add_shadow_twin(node, scene)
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


# Godot's shadow of a blended surface is solid wherever its alpha passes 0.1, and so behind the pane of a window.
func _needs_cut_out(material: Material) -> bool:
	return (
		material is BaseMaterial3D
		and material.transparency == BaseMaterial3D.TRANSPARENCY_ALPHA_DEPTH_PRE_PASS
		and material.albedo_color.a > SHADOW_CUTOFF
		and (material.albedo_texture or material.vertex_color_use_as_albedo)
	)


# The twin casts all of the node's shadows, and is not seen.
func _add_shadow_twin(node: MeshInstance3D, scene: Node) -> void:
	var twin := MeshInstance3D.new()
	twin.name = "KilnShadow"
	twin.mesh = node.mesh
	twin.gi_mode = GeometryInstance3D.GI_MODE_DISABLED
	twin.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
	node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	node.add_child(twin, true)
	twin.owner = scene
	if node.skin:
		twin.skin = node.skin
		twin.skeleton = "../%s" % node.skeleton
	for surface in node.mesh.get_surface_count():
		twin.set_surface_override_material(surface, _shadow_material(node.mesh.surface_get_material(surface)))
	for i in node.get_blend_shape_count():
		twin.set_blend_shape_value(i, node.get_blend_shape_value(i))
	for player: AnimationPlayer in scene.find_children("*", "AnimationPlayer"):
		var root := player.get_node(player.root_node)
		for name in player.get_animation_list():
			_copy_morph_tracks(player.get_animation(name), root.get_path_to(node), root.get_path_to(twin))


func _shadow_material(material: BaseMaterial3D) -> BaseMaterial3D:
	if not _shadow_materials.has(material):
		var copy: BaseMaterial3D = material.duplicate()
		copy.cull_mode = BaseMaterial3D.CULL_DISABLED
		if _needs_cut_out(material):
			copy.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
			copy.alpha_scissor_threshold = SHADOW_CUTOFF
		elif material.transparency == BaseMaterial3D.TRANSPARENCY_DISABLED:
			# Compatibility culls the shadow of any opaque material. This cuts nothing out.
			copy.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
			copy.alpha_scissor_threshold = 0
		_shadow_materials[material] = copy
	return _shadow_materials[material]


func _copy_morph_tracks(animation: Animation, from: String, to: String) -> void:
	for track in animation.get_track_count():
		var path := animation.track_get_path(track)
		if animation.track_get_type(track) == Animation.TYPE_BLEND_SHAPE and path.get_concatenated_names() == from:
			animation.copy_track(track, animation)
			animation.track_set_path(animation.get_track_count() - 1, "%s:%s" % [to, path.get_concatenated_subnames()])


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
