extends Control
## One strip of the net graph: recent values of one measure, newest on the right.

const SAMPLES: int = 120
const HEADROOM: float = 1.15

## The colour of the line.
@export var color: Color = Color.WHITE
## The least value that the strip's top stands for, so that noise on a good link looks small.
@export var least_top: float = 1.0

var _values: Array[float] = []


## Appends a value, and forgets the oldest once the strip is full.
func add(value: float) -> void:
	_values.append(value)
	if _values.size() > SAMPLES:
		_values.pop_front()
	queue_redraw()


func _draw() -> void:
	draw_rect(Rect2(Vector2.ZERO, size), Color(color, 0.07))
	if _values.size() < 2:
		return
	var top: float = maxf(least_top, _values.max() * HEADROOM)
	var step: float = size.x / (SAMPLES - 1)
	var line: PackedVector2Array = []
	var fill: PackedVector2Array = []
	for index: int in _values.size():
		var x: float = size.x - (_values.size() - 1 - index) * step
		# The upper half belongs to the labels.
		var point: Vector2 = Vector2(x, size.y - 1.0 - size.y * 0.55 * _values[index] / top)
		line.append(point)
		fill.append_array([point, Vector2(x, size.y)])
	draw_multiline(fill, Color(color, 0.22), step)
	draw_polyline(line, color, 1.0, true)
