class_name HordeKnight
extends HordeTypes.KnightEntity
## The server's side of a knight: what its sword hits, its wounds, and being helped up.

const RESCUE_SECONDS: float = 2.0
const HEALTH_ON_RISING: int = 50
const KNOCKBACK: float = 6.0

## For a moment after each wound, a knight takes no other.
@onready var _mercy: NetTimer = $Mercy
@onready var _help: NetArea = $Help


func _ready() -> void:
	$Sword.body_entered.connect(func(body: NetEntity) -> void: body.take_hit(position))


func _tick(delta: float) -> void:
	if health > 0:
		return
	var is_helped: bool = _help.get_overlapping_bodies().any(func(other: HordeKnight) -> bool: return other.health > 0)
	rescue = move_toward(rescue, 1.0 if is_helped else 0.0, delta / RESCUE_SECONDS)
	if rescue == 1.0:
		rise()


func hurt(damage: int, from: Vector3) -> void:
	if health == 0 or rolling > 0.0 or not _mercy.is_stopped():
		return
	health -= damage
	_mercy.start()
	push(from.direction_to(position).slide(Vector3.UP) * KNOCKBACK)
	emit_effect(&"hurt")


func rise() -> void:
	health = maxi(health, HEALTH_ON_RISING)
	rescue = 0.0
	_mercy.start()
