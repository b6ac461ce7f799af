extends NetEntity
## Hops out of a foe or a pot, and flies to the first knight who comes near. It mends a point of health.

const SCATTER: float = 1.2
const LEVEL_ONLY: Dictionary = {"mask": 1}


func _ready() -> void:
	$Expiry.timeout.connect(despawn)
	var above: Vector3 = position + Vector3.UP
	var aside: Vector3 = above + Vector3.FORWARD.rotated(Vector3.UP, randf() * TAU) * SCATTER
	if rules.history.intersect_ray(above, aside, null, LEVEL_ONLY):
		aside = above
	var ground: Dictionary = rules.history.intersect_ray(aside, aside + Vector3.DOWN * 10.0, null, LEVEL_ONLY)
	var tween: Tween = make_tween()
	tween.tween_method(_hop.bind(position, ground.get("position", position)), 0.0, 1.0, 0.45)
	await tween.finished
	$Reach.body_entered.connect(_on_body_entered)
	$Reach.monitoring = true


func _hop(share: float, from: Vector3, to: Vector3) -> void:
	position = from.lerp(to, share) + Vector3.UP * sin(share * PI)


func _on_body_entered(knight: HordeKnight) -> void:
	if knight.health == 0 or $Expiry.is_stopped():
		return
	$Expiry.stop()
	knight.health += 1
	(knight.player as HordeTypes.PlayerFields).coins += 1
	emit_effect(&"taken")
	var tween: Tween = make_tween()
	tween.tween_property(self, "position", knight.position + knight.velocity * 0.2 + Vector3.UP, 0.15)
	tween.tween_callback(despawn)
