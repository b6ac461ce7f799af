class_name HordeFoe
extends HordeTypes.ImpEntity
## An imp or a brute. Tickwire walks it, so the script only chooses whom to follow and when to bite.

signal died

const WIND_UP_SECONDS: float = 0.35
const DYING_SECONDS: float = 0.4

@export var damage: int = 7
@export var reach: float = 1.4
@export var knockback: float = 10.0
@export var coins: int = 1

@onready var _horde: HordeRules = rules


func _ready() -> void:
	team = HordeRules.FOES
	$Think.timeout.connect(_think)
	_think()


func take_hit(from: Vector3) -> void:
	if health == 0:
		return
	health -= 1
	push((position - from).slide(Vector3.UP).normalized() * knockback + Vector3.UP * knockback * 0.5)
	if health == 0:
		$Think.stop()
		stop_walking()
		await rules.wait(DYING_SECONDS)
		_horde.drop_coins(coins, position)
		died.emit()
		despawn()


func _think() -> void:
	var knight: HordeKnight = _horde.get_nearest_knight(position)
	if knight == null:
		stop_walking()
		return
	walk_after(knight, 0.3)
	if _can_bite(knight):
		emit_effect(&"bite")
		await rules.wait(WIND_UP_SECONDS)
		if is_instance_valid(knight) and _can_bite(knight):
			knight.hurt(damage, position)


func _can_bite(knight: HordeKnight) -> bool:
	return health > 0 and position.distance_to(knight.position) < reach
