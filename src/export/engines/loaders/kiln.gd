## Loads a Kiln export into Godot 4.4 or later. Attach it to a Node3D at the origin.
## With a lightmap, it adds the model too. Set the GI mode of what moves to Dynamic, so that the probes light it.
## When you export the game, add *.bin, *.json and *.ktx2 to the filter for non-resource files.
extends Node3D

## Each part comes from its exported hour that is nearest to this one.
@export_range(0, 24) var hour := 12.0

var _folder: String = get_script().resource_path.get_base_dir()
var _manifest: Dictionary = JSON.parse_string(FileAccess.get_file_as_string(_folder.path_join("manifest.json")))


func _ready() -> void:
	for volume: Dictionary in _manifest.volumes:
		_add_volume(volume)
	var needs_sun: bool = not _manifest.suns.is_empty()
	for lightmap: Dictionary in _manifest.lightmaps:
		_add_lightmap(lightmap)
		needs_sun = needs_sun and not lightmap.direct_sun
	if needs_sun:
		_add_sun(_nearest(_manifest.suns))


## A ReflectionProbe takes no texture, so a baked reflection serves as an Environment's sky.
func reflection_sky(index := 0) -> Sky:
	var material := PanoramaSkyMaterial.new()
	material.panorama = ImageTexture.create_from_image(_image(_nearest(_manifest.reflections[index].hours).panorama))
	var sky := Sky.new()
	sky.sky_material = material
	return sky


func _add_volume(volume: Dictionary) -> void:
	var data := LightmapGIData.new()
	var size := _vector(volume["size"])
	data.set("probe_data", {
		"bounds": AABB(_vector(volume.center) - size / 2, size),
		"points": _array(volume.points, TYPE_PACKED_VECTOR3_ARRAY, 12),
		"tetrahedra": _array(volume.tetrahedra, TYPE_PACKED_INT32_ARRAY, 4),
		"bsp": _array(volume.bsp, TYPE_PACKED_INT32_ARRAY, 4),
		"sh": _array(_nearest(volume.hours).sh, TYPE_PACKED_COLOR_ARRAY, 16),
		"interior": false,
		"baked_exposure": 1.0,
	})
	var node := LightmapGI.new()
	node.light_data = data
	add_child(node)


func _add_lightmap(lightmap: Dictionary) -> void:
	var model: Node = load(_folder.path_join(lightmap.scene)).instantiate()
	add_child(model)
	var node := LightmapGI.new()
	add_child(node)
	var images: Array[Image] = []
	for file: String in _nearest(lightmap.hours).layer:
		images.append(_image(file))
	var layers := Texture2DArray.new()
	layers.create_from_images(images)
	var textures: Array[TextureLayered] = [layers]
	var data := LightmapGIData.new()
	data.lightmap_textures = textures
	data.set_uses_spherical_harmonics(lightmap.directional)
	data.set("_uses_packed_directional", lightmap.directional)
	for mesh: Node in model.find_children("*", "MeshInstance3D", true, false):
		var extras: Dictionary = mesh.get_meta("extras", {})
		if extras.has("kiln_lightmap"):
			var binding: Dictionary = lightmap.bindings[int(extras.kiln_lightmap)]
			var place := Rect2(binding.offset[0], binding.offset[1], binding.scale[0], binding.scale[1])
			data.add_user(node.get_path_to(mesh), place, int(binding.page), -1)
	node.light_data = data


func _add_sun(sun: Dictionary) -> void:
	var irradiance := _vector(sun.irradiance)
	var peak := irradiance[irradiance.max_axis_index()]
	if peak <= 0:
		return
	var light := DirectionalLight3D.new()
	light.light_color = Color(irradiance.x / peak, irradiance.y / peak, irradiance.z / peak).linear_to_srgb()
	light.light_energy = peak / PI
	light.shadow_enabled = true
	light.quaternion = Quaternion(Vector3.BACK, _vector(sun.toward))
	add_child(light)


func _nearest(entries: Array) -> Dictionary:
	return entries.reduce(func(a, b): return b if absf(b.hour - hour) < absf(a.hour - hour) else a)


func _vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


func _image(file: String) -> Image:
	var image := Image.new()
	image.load_ktx_from_buffer(FileAccess.get_file_as_bytes(_folder.path_join(file)))
	return image


# The files hold bare elements; a type and a count before them make a serialised packed array.
func _array(file: String, type: int, element_bytes: int) -> Variant:
	var bytes := FileAccess.get_file_as_bytes(_folder.path_join(file))
	@warning_ignore("integer_division")
	var header := PackedInt32Array([type, bytes.size() / element_bytes])
	return bytes_to_var(header.to_byte_array() + bytes)
