class_name ArenaBarriers
extends RefCounted
## Builds a barrier in front of a player who asks for one. Each player has one at most, so a new one replaces the old.

const TYPE: StringName = &"barrier"
const DISTANCE: float = 2.5
## How far above or below the player's feet the floor may be.
const FLOOR_RANGE: float = 1.0
const LEVEL_ENOUGH: float = 0.9
## The room that must be free of characters and other barriers: a little more than the barrier's own shape.
const ROOM: Vector3 = Vector3(2.8, 1.5, 0.9)

var _rules: ArenaRules
var _room: BoxShape3D = BoxShape3D.new()
var _id_by_player: Dictionary[int, int] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules
	_room.size = ROOM


func place_for(player: NetPlayer) -> void:
	var soldier: NetEntity = _rules.soldiers.of(player)
	if soldier == null or not soldier.alive:
		return
	var facing: Basis = Basis(Vector3.UP, soldier.yaw)
	var ground: Vector3 = _floor_ahead(soldier, facing)
	if not ground.is_finite() or not _is_clear(Transform3D(facing, ground)):
		_rules.send_message(&"no_room", {}, player)
		return
	remove_for(player)
	var barrier: NetEntity = _rules.spawn(TYPE, Transform3D(facing, ground), player)
	if barrier != null:
		barrier.color = soldier.color
		barrier.team = soldier.team
		_id_by_player[player.id] = barrier.entity_id


func remove_for(player: NetPlayer) -> void:
	var barrier: NetEntity = _rules.get_entity(_id_by_player.get(player.id, 0))
	_id_by_player.erase(player.id)
	if barrier != null:
		barrier.despawn()


## Call it when a level begins, since barriers do not outlast their level.
func forget_all() -> void:
	_id_by_player.clear()


## The level floor in front of a soldier, or [constant Vector3.INF] if there is none.
func _floor_ahead(soldier: NetEntity, facing: Basis) -> Vector3:
	var above: Vector3 = soldier.position + facing * Vector3(0.0, FLOOR_RANGE, -DISTANCE)
	# Without this, a barrier could be built inside a wall, or behind one.
	if not _rules.history.intersect_ray(soldier.eye_position, above, soldier.player).is_empty():
		return Vector3.INF
	var ground: Dictionary = _rules.history.intersect_ray(above, above + Vector3.DOWN * FLOOR_RANGE * 2.0)
	var is_fit: bool = not ground.is_empty() and ground.entity == null and ground.normal.y >= LEVEL_ENOUGH
	return ground.position if is_fit else Vector3.INF


func _is_clear(at: Transform3D) -> bool:
	return _rules.history.overlap_shape(_room, at.translated(Vector3.UP * ROOM.y / 2.0)).is_empty()
