extends NetView3D
## A player as the others see it: in its own colour, and with a hat while it seeks.

const CROUCHED_HEIGHT: float = 0.62

@onready var _figure: Node3D = $Figure


func _ready() -> void:
	watch_field(&"colour", _paint)
	if player != null:
		player.watch_field(&"team", _dress)


func _process(delta: float) -> void:
	var height: float = CROUCHED_HEIGHT if crouched else 1.0
	# Setting a scale moves all that is under the node, even if it is the same.
	if not is_equal_approx(_figure.scale.y, height):
		_figure.scale.y = move_toward(_figure.scale.y, height, delta * 4.0)


func _paint(colour: Color) -> void:
	# The owner may write any colour, so its alpha is left out.
	%Body.material_override.albedo_color = Color(colour, 1.0)


func _dress(team: int) -> void:
	%Hat.visible = team == HideAndSeekRules.SEEKERS
