## Values at the exported hours, and how to blend them. Part of kiln.gd.
extends RefCounted

## Shares are rounded to this, so that a slow clock does not ask for a new blend every frame.
const STEP := 1.0 / 1024

## One for each hour. At first they are the manifest's entries.
var values: Array

var _hours := PackedFloat64Array()
var _wraps: bool


## Stands for lerp(before, after, share).
class Blend:
	var before: Variant
	var after: Variant
	var share: float

	func equals(other: Blend) -> bool:
		return other and before == other.before and after == other.after and share == other.share


func _init(entries: Array, wraps: bool) -> void:
	values = entries
	_wraps = wraps
	for entry: Dictionary in entries:
		_hours.append(entry.hour)


## Outside the hours it blends across midnight if they wrap, and otherwise holds the nearer end.
func blend_at(hour: float) -> Blend:
	if hour < 0 or hour > 24:
		hour = fposmod(hour, 24)
	var after := _hours.bsearch(hour, false)
	var before := after - 1
	var share := 0.0
	if before >= 0 and after < _hours.size():
		share = inverse_lerp(_hours[before], _hours[after], hour)
	elif _wraps and _hours[-1] - _hours[0] < 24:
		share = fposmod(hour - _hours[-1], 24) / (_hours[0] + 24 - _hours[-1])
		after = 0
	else:
		before = maxi(before, 0)
	var blend := Blend.new()
	blend.share = snappedf(share, STEP)
	blend.before = values[before]
	blend.after = values[after if blend.share > 0 else before]
	return blend
