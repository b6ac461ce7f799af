extends Camera3D
## Follows the thief from over the shoulder, and comes closer where a wall is in the way.

const BOOM: Vector3 = Vector3(0.9, 0.6, 4.2)
const WALL_GAP: float = 0.3

@export var session: NetSession


func _process(_delta: float) -> void:
	if session.local_view == null:
		return
	var eye: Transform3D = session.driver.eye_transform
	var wanted: Vector3 = eye * BOOM
	var wall: Dictionary = session.intersect_ray(eye.origin, wanted)
	transform = Transform3D(eye.basis, wall.position.move_toward(eye.origin, WALL_GAP) if wall else wanted)
