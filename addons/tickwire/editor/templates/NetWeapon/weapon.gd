# meta-name: Ricochet
# meta-description: A predicted weapon that casts rays of its own

extends NetWeapon
## Decides what each shot does, on the server and in prediction. The weapon's settings still keep its rate and ammo.

@export var bounces: int = 2


# Use only the two arguments and the exported settings. Each ray reaches the rules' `_shot`, which deals the damage.
func _fire(_me: NetCharacter, shot: NetFiring) -> void:
	var from: Vector3 = shot.origin
	var direction: Vector3 = shot.scatter(shot.direction, shot.spread)
	for _leg: int in bounces + 1:
		var met: Dictionary = shot.fire_ray(from, from + direction * max_range)
		if met.is_empty() or met.entity_id != 0:
			return
		from = met.position + met.normal * 0.01
		direction = direction.bounce(met.normal)
