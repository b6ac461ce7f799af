extends NetView3D
## A player as the others see it: in its own colour, and with a hat while it seeks.

const CROUCHED_HEIGHT: float = 0.62


func _ready() -> void:
	watch_field(&"colour", _paint)
	if player != null:
		player.watch_field(&"team", _dress)


func _process(delta: float) -> void:
	$Figure.scale.y = move_toward($Figure.scale.y, CROUCHED_HEIGHT if crouched else 1.0, delta * 4.0)


func _paint(colour: Color) -> void:
	# The owner may write any colour, so its alpha is left out.
	%Body.material_override.albedo_color = Color(colour, 1.0)


func _dress(team: int) -> void:
	%Hat.visible = team == HideAndSeekRules.SEEKERS
