extends Camera3D
## Follows the player's character, or the one that it watches, and comes closer where a wall is in the way.

const BOOM: Vector3 = Vector3(0.0, 0.7, 4.0)
const WALL_GAP: float = 0.3
const STEP: float = 0.1

@export var session: NetSession


func _process(_delta: float) -> void:
	if session.local_view != null or session.watched_player_id != 0:
		var eye: Transform3D = session.driver.eye_transform
		transform = Transform3D(eye.basis, _find_room(eye.origin, eye * BOOM))


## Steps past characters, which should not push the camera about.
func _find_room(eye: Vector3, wanted: Vector3) -> Vector3:
	var from: Vector3 = eye
	while from.distance_to(wanted) > STEP:
		var hit: Dictionary = session.intersect_ray(from, wanted)
		if hit.is_empty():
			break
		if hit.view == null:
			return hit.position.move_toward(eye, WALL_GAP)
		from = hit.position.move_toward(wanted, STEP)
	return wanted
