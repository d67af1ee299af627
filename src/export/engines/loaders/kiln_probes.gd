## Blends the probes between hours, for a limited time each frame. Part of kiln.gd.
extends Node

const Hours := preload("kiln_hours.gd")
const MICROSECONDS_A_FRAME := 1000
const HARMONICS := 9
const COLORS_AT_ONCE := 32 * HARMONICS
const HALF_TURN := Basis(Vector3.LEFT, Vector3.DOWN, Vector3.BACK)

var hour: float

var _nodes: Array[LightmapGI]
var _meshes: Array[Dictionary] = []
var _hours: Hours
var _blend: Hours.Blend  # shown, or under way
var _correction := Basis.IDENTITY  # of that blend
var _colors := PackedColorArray()
var _done := 0


func _init(level: LightmapGI, sky: LightmapGI, hours: Hours, first_hour: float) -> void:
	_nodes = [level, sky]
	_hours = hours
	hour = first_hour
	for node in _nodes:
		_meshes.append(node.light_data.get("probe_data"))
	while is_blending():
		_advance()


func _enter_tree() -> void:
	RenderingServer.frame_pre_draw.connect(_advance)


func _exit_tree() -> void:
	RenderingServer.frame_pre_draw.disconnect(_advance)


func is_blending() -> bool:
	if _done < _colors.size() or not _hours.blend_at(hour).equals(_blend):
		return true
	return not _correction.is_equal_approx(_find_correction())


# Godot turns harmonics as if x and y had the other sign, so under a turned parent they must be turned beforehand.
func _find_correction() -> Basis:
	var turn := _nodes[0].global_basis.orthonormalized() if _nodes[0].is_inside_tree() else Basis.IDENTITY
	return (HALF_TURN * turn * HALF_TURN).transposed() * turn


func _advance() -> void:
	if not is_blending():
		return
	if _done == _colors.size():
		_blend = _hours.blend_at(hour)
		_correction = _find_correction()
		_colors = PackedColorArray()  # the renderer keeps the last one
		_colors.resize(_blend.before.get_meta("sh").size())
		_done = 0
	var before: PackedColorArray = _blend.before.get_meta("sh")
	var after: PackedColorArray = _blend.after.get_meta("sh")
	var share := _blend.share
	var colors := _colors
	var deadline := Time.get_ticks_usec() + MICROSECONDS_A_FRAME
	while _done < colors.size() and Time.get_ticks_usec() < deadline:
		var end := mini(_done + COLORS_AT_ONCE, colors.size())
		for i in range(_done, end):
			colors[i] = before[i].lerp(after[i], share)
		if not _correction.is_equal_approx(Basis.IDENTITY):
			for first in range(_done, end, HARMONICS):
				_turn_harmonics(colors, first, _correction)
		_done = end
	if _done == colors.size():
		_show()


# The first order is a vector. The second is a quadratic form, whose matrix is turned from both sides.
static func _turn_harmonics(colors: PackedColorArray, first: int, turn: Basis) -> void:
	for channel in 3:
		var slope := turn * Vector3(colors[first + 3][channel], colors[first + 1][channel], colors[first + 2][channel])
		var xy: float = colors[first + 4][channel]
		var yz: float = colors[first + 5][channel]
		var zz: float = colors[first + 6][channel] / sqrt(3)
		var xz: float = colors[first + 7][channel]
		var xx: float = colors[first + 8][channel]
		var form := Basis(Vector3(xx - zz, xy, xz), Vector3(xy, -xx - zz, yz), Vector3(xz, yz, 2 * zz))
		form = turn * form * turn.transposed()
		var turned := [
			slope.y, slope.z, slope.x, form.x.y, form.y.z, form.z.z * sqrt(3) / 2, form.x.z, (form.x.x - form.y.y) / 2
		]
		for k in turned.size():
			colors[first + 1 + k][channel] = turned[k]


# The sky's points are the last of the level's.
func _show() -> void:
	for i in _nodes.size():
		var mesh := _meshes[i]
		var colors := _colors if i == 0 else _colors.slice(_colors.size() - mesh.sh.size())
		RenderingServer.lightmap_set_probe_capture_data(
			_nodes[i].light_data.get_rid(), mesh.points, colors, mesh.tetrahedra, mesh.bsp
		)
		# Meshes that stand still sample the probes again only once the LightmapGI has been touched.
		RenderingServer.instance_set_extra_visibility_margin(_nodes[i].get_instance(), 0)
