extends Camera3D
## Follows the player's character, or the one that it watches, and comes closer where a wall is in the way.

const BOOM: Vector3 = Vector3(0.0, 0.7, 4.0)
const WALL_GAP: float = 0.3
## The children are on another layer, so they do not push the camera about.
const LEVEL_LAYER: int = 1

@export var session: NetSession


func _process(_delta: float) -> void:
	if session.local_view != null or session.watched_player_id != 0:
		var eye: Transform3D = session.driver.eye_transform
		transform = Transform3D(eye.basis, _find_room(eye.origin, eye * BOOM))


func _find_room(eye: Vector3, wanted: Vector3) -> Vector3:
	var wall: Dictionary = session.intersect_ray(eye, wanted, {"mask": LEVEL_LAYER})
	return wall.position.move_toward(eye, WALL_GAP) if wall else wanted
