extends HSlider
## A recording's length as a slider, with a notch for each marker. Hovering over a notch names it.

const NOTCH_COLOR: Color = Color(1.0, 0.4, 0.3)
const NOTCH_HEIGHT: float = 6.0
const HOVER_PIXELS: float = 3.0
const MAX_HOVERED: int = 6

var markers: Array[Dictionary] = []


func _draw() -> void:
	var is_themed: bool = has_theme_color(&"marker_color", &"NetReplayViewer")
	var color: Color = get_theme_color(&"marker_color", &"NetReplayViewer") if is_themed else NOTCH_COLOR
	for marker: Dictionary in markers:
		draw_line(Vector2(place_of(marker), 0.0), Vector2(place_of(marker), NOTCH_HEIGHT), color, 2.0)


func _get_tooltip(at: Vector2) -> String:
	var labels: PackedStringArray = []
	for marker: Dictionary in markers:
		if absf(place_of(marker) - at.x) <= HOVER_PIXELS and labels.size() < MAX_HOVERED:
			labels.append(marker.label)
	return "\n".join(labels)


func show_recording(length: float, its_markers: Array[Dictionary]) -> void:
	markers = its_markers
	# A new length would otherwise move the value, and that would be taken for a seek.
	set_block_signals(true)
	max_value = length
	set_block_signals(false)
	queue_redraw()


## Where the middle of the grabber is at a marker's moment.
func place_of(marker: Dictionary) -> float:
	var margin: float = get_theme_icon(&"grabber").get_width() / 2.0
	return lerpf(margin, size.x - margin, marker.seconds / maxf(max_value, 0.001))
