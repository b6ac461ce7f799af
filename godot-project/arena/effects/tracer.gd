class_name ArenaTracer
extends Node3D
## A streak along a bullet's path. The bullet has already arrived, so the streak's tail runs to catch up.

const SPEED: float = 220.0
const MIN_SECONDS: float = 0.07
const MIN_LENGTH: float = 0.1


## Draws the streak, and frees it afterwards.
func fly(from: Vector3, to: Vector3) -> void:
	var length: float = from.distance_to(to)
	if length < MIN_LENGTH:
		queue_free()
		return
	transform = Transform3D(Basis(Quaternion(Vector3.BACK, to.direction_to(from))), to)
	scale.z = length
	var tween: Tween = create_tween().set_trans(Tween.TRANS_QUAD).set_ease(Tween.EASE_IN)
	tween.tween_property(self, ^"scale:z", MIN_LENGTH, maxf(length / SPEED, MIN_SECONDS))
	tween.tween_callback(queue_free)
