extends HSlider
## A recording's length as a slider, with a notch for each marker. Hovering over a notch names it.
##
## Markers that are closer than a notch is wide share one, so drawing costs no more for thousands of them.

const NOTCH_COLOR: Color = Color(1.0, 0.4, 0.3)
const NOTCH_HEIGHT: float = 6.0
const NOTCH_WIDTH: float = 2.0
const HOVER_PIXELS: float = 3.0
const MAX_HOVERED: int = 6

## In the order of their times.
var markers: Array[Dictionary] = []

var _seconds: PackedFloat64Array = []
## Both ends of each notch. The slider is drawn anew whenever it moves, so they are kept until they change.
var _ends: PackedVector2Array = []


func _notification(what: int) -> void:
	if what in [NOTIFICATION_RESIZED, NOTIFICATION_THEME_CHANGED]:
		_ends.clear()


func _draw() -> void:
	var is_themed: bool = has_theme_color(&"marker_color", &"NetReplayViewer")
	var color: Color = get_theme_color(&"marker_color", &"NetReplayViewer") if is_themed else NOTCH_COLOR
	if _ends.is_empty():
		for place: float in notches():
			_ends.append_array([Vector2(place, 0.0), Vector2(place, NOTCH_HEIGHT)])
	if not _ends.is_empty():
		draw_multiline(_ends, color, NOTCH_WIDTH)


func _get_tooltip(at: Vector2) -> String:
	var labels: PackedStringArray = []
	var first: int = _first_from(at.x - HOVER_PIXELS)
	for marker: Dictionary in markers.slice(first, first + MAX_HOVERED):
		if place_of(marker) <= at.x + HOVER_PIXELS:
			labels.append(marker.label)
	return "\n".join(labels)


func show_recording(length: float, its_markers: Array[Dictionary]) -> void:
	markers = its_markers
	_seconds = markers.map(func(marker: Dictionary) -> float: return marker.seconds)
	_ends.clear()
	# A new length would otherwise move the value, and that would be taken for a seek.
	set_block_signals(true)
	max_value = length
	set_block_signals(false)
	queue_redraw()


## Where each notch is drawn.
func notches() -> PackedFloat32Array:
	var places: PackedFloat32Array = []
	var index: int = 0
	while index < markers.size():
		places.append(place_of(markers[index]))
		index = maxi(_first_from(places[-1] + NOTCH_WIDTH), index + 1)
	return places


## Where the middle of the grabber is at a marker's moment.
func place_of(marker: Dictionary) -> float:
	return _margin() + _pixels_a_second() * marker.seconds


## The index of the first marker that is at a place or to its right.
func _first_from(place: float) -> int:
	return _seconds.bsearch((place - _margin()) / _pixels_a_second())


func _margin() -> float:
	return get_theme_icon(&"grabber").get_width() / 2.0


func _pixels_a_second() -> float:
	return maxf(size.x - 2.0 * _margin(), 1.0) / maxf(max_value, 0.001)
