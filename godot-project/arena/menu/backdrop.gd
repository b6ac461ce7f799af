extends Node3D
## Circles a camera over the level, behind the menu.

const RADIANS_PER_SECOND: float = 0.04


func _process(delta: float) -> void:
	$Orbit.rotate_y(RADIANS_PER_SECOND * delta)
