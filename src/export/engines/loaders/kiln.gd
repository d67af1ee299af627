## Sets the hour of a Kiln export. Attach it to an instance of kiln.tscn or level.tscn, or to any other Node3D, to which
## it then adds kiln.tscn. Set the GI mode of what moves to Dynamic, so that the probes light it.
extends Node3D

const Hours := preload("kiln_hours.gd")
const Lightmap := preload("kiln_lightmap.gd")
const Probes := preload("kiln_probes.gd")
const SCENE := preload("kiln.tscn")
const MANIFEST := preload("manifest.json")
const SKY_SHADER := """
shader_type sky;
uniform sampler2D before : filter_linear;
uniform sampler2D after : filter_linear;
uniform float share;
uniform mat3 to_bake;

void sky() {
	vec3 toward = normalize(to_bake * EYEDIR);
	float half_row = 0.5 / float(textureSize(before, 0).y);
	vec2 uv = vec2(atan(toward.x, -toward.z) / TAU, clamp(acos(toward.y) / PI, half_row, 1.0 - half_row));
	COLOR = mix(textureLod(before, uv, 0.0).rgb, textureLod(after, uv, 0.0).rgb, share);
}
"""

## It may be set every frame. The baked light is blended a part at a time, so a large bake follows some frames later.
@export_range(0, 24) var hour := 12.0:
	set(value):
		if is_finite(value):
			hour = value
			_show_hour()

## Whether the sun and the directional lamps shine. Where a scene has several exports, leave it on in one of them.
@export var live_lights := true:
	set(value):
		live_lights = value
		_show_lamps()
		_show_hour()

var _manifest: Dictionary = MANIFEST.data
var _folder := MANIFEST.resource_path.get_base_dir()
var _sun_path := Hours.new(_manifest.sun_path, false)
var _sun: DirectionalLight3D
var _lamps: Array[Node] = []
var _lightmap: Lightmap
var _probes: Probes
var _skies: Dictionary[int, Sky] = {}
var _panoramas: Dictionary[int, Hours] = {}


# Unlike _ready(), this still runs under a script that extends this one.
func _notification(what: int) -> void:
	if what == NOTIFICATION_READY and not (_sun or _probes):
		_start()


## Whether the baked light has yet to catch up with the hour.
func is_blending() -> bool:
	return (_lightmap and _lightmap.is_blending()) or (_probes and _probes.is_blending())


## A ReflectionProbe takes no texture, so a baked reflection serves as an Environment's sky. It follows the hour.
func reflection_sky(index := 0) -> Sky:
	if not _skies.has(index):
		var material := ShaderMaterial.new()
		material.shader = Shader.new()
		material.shader.code = SKY_SHADER
		_panoramas[index] = _load_hours(_manifest.reflections[index], "panorama")
		_skies[index] = Sky.new()
		_skies[index].sky_material = material
		_skies[index].process_mode = Sky.PROCESS_MODE_REALTIME
		_show_sky(index)
	return _skies[index]


func _start() -> void:
	var scene := _find_scene()
	_sun = scene.get_node_or_null("Sun")
	_lamps = scene.find_children("Lamp*", "DirectionalLight3D", false, false)
	if not live_lights:
		_show_lamps()
	if _manifest.has("probes"):
		var level: LightmapGI = scene.get_node("LightmapGI")
		var sky: LightmapGI = scene.get_node("SkyGI")
		level.light_data = _own_copy(level.light_data)
		sky.light_data = _own_copy(sky.light_data)
		_probes = Probes.new(level, sky, _load_hours(_manifest.probes, "sh"), hour)
		add_child(_probes, false, INTERNAL_MODE_BACK)
		for lightmap: Dictionary in _manifest.lightmaps:
			_lightmap = Lightmap.new(level.light_data, _load_hours(lightmap, "layers"), hour)
			add_child(_lightmap, false, INTERNAL_MODE_BACK)
	_show_hour()


# Another instance of the scene may show another hour. duplicate() would set empty textures, which Compatibility refuses.
static func _own_copy(data: LightmapGIData) -> LightmapGIData:
	var copy := LightmapGIData.new()
	copy.set("probe_data", data.get("probe_data"))
	if not data.lightmap_textures.is_empty():
		for property in ["lightmap_textures", "uses_spherical_harmonics", "_uses_packed_directional", "user_data"]:
			copy.set(property, data.get(property))
	return copy


func _find_scene() -> Node:
	for node: Node in [self] + get_children():
		if node.has_meta("kiln_scene"):
			return node
	var scene := SCENE.instantiate()
	add_child(scene)
	return scene


func _load_hours(artifact: Dictionary, role: String) -> Hours:
	var hours := Hours.new(artifact.hours, artifact.wraps)
	hours.values = artifact.hours.map(func(entry: Dictionary) -> Resource: return load(_folder.path_join(entry[role])))
	return hours


func _show_hour() -> void:
	if _sun:
		_show_sun()
	if _lightmap:
		_lightmap.hour = hour
	if _probes:
		_probes.hour = hour
	for index in _skies:
		_show_sky(index)


func _show_lamps() -> void:
	for lamp: DirectionalLight3D in _lamps:
		lamp.visible = live_lights


func _show_sun() -> void:
	var blend := _sun_path.blend_at(hour)
	var irradiance := _mix_vectors(blend, "irradiance")
	var toward := _mix_vectors(blend, "toward")
	var peak := irradiance[irradiance.max_axis_index()]
	_sun.visible = live_lights and peak > 0 and not toward.is_zero_approx()
	if _sun.visible:
		_sun.light_color = Color(irradiance.x / peak, irradiance.y / peak, irradiance.z / peak).linear_to_srgb()
		_sun.light_energy = peak / PI
		_sun.basis = Basis.looking_at(-toward, Vector3.UP if absf(toward.y) < 0.99 else Vector3.BACK)


func _show_sky(index: int) -> void:
	var blend := _panoramas[index].blend_at(hour)
	var material: ShaderMaterial = _skies[index].sky_material
	var uniforms := {
		"before": blend.before,
		"after": blend.after,
		"share": blend.share,
		"to_bake": (global_basis if is_inside_tree() else basis).inverse(),
	}
	for key: String in uniforms:
		if material.get_shader_parameter(key) != uniforms[key]:  # any change has Godot filter the sky again
			material.set_shader_parameter(key, uniforms[key])


static func _mix_vectors(blend: Hours.Blend, key: String) -> Vector3:
	var before: Array = blend.before[key]
	var after: Array = blend.after[key]
	return Vector3(before[0], before[1], before[2]).lerp(Vector3(after[0], after[1], after[2]), blend.share)
