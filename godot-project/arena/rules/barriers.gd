class_name ArenaBarriers
extends RefCounted
## Builds a barrier in front of a player who asks for one. Each player has one at most, so a new one replaces the old.

const TYPE: StringName = &"barrier"
const DISTANCE: float = 2.5
## How far above or below the player's feet the floor may be.
const FLOOR_RANGE: float = 1.0
const LEVEL_ENOUGH: float = 0.9
## Spheres at these offsets cover the barrier's shape, so that it is never built around a character.
const PROBES: Array[Vector3] = [Vector3(-0.8, 0.8, 0.0), Vector3(0.0, 0.8, 0.0), Vector3(0.8, 0.8, 0.0)]
const PROBE_RADIUS: float = 0.7

var _rules: ArenaRules
var _id_by_player: Dictionary[int, int] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


func place_for(player: NetPlayer) -> void:
	var soldier: NetEntity = _rules.soldiers.of(player)
	if soldier == null or not soldier.alive:
		return
	var facing: Basis = Basis(Vector3.UP, soldier.yaw)
	var above: Vector3 = soldier.position + facing * Vector3(0.0, FLOOR_RANGE, -DISTANCE)
	# Shapes are hollow, so without this a barrier could be built inside a wall, or behind one.
	if not _rules.history.intersect_ray(soldier.eye_position, above, player).is_empty():
		return
	var ground: Dictionary = _rules.history.intersect_ray(above, above + Vector3.DOWN * FLOOR_RANGE * 2.0)
	if ground.is_empty() or ground.entity != null or ground.normal.y < LEVEL_ENOUGH:
		return
	var at: Transform3D = Transform3D(facing, ground.position)
	if _is_clear(at):
		remove_for(player)
		var barrier: NetEntity = _rules.spawn(TYPE, at, player)
		if barrier != null:
			barrier.color = soldier.color
			_id_by_player[player.id] = barrier.entity_id


func remove_for(player: NetPlayer) -> void:
	var barrier: NetEntity = _rules.get_entity(_id_by_player.get(player.id, 0))
	_id_by_player.erase(player.id)
	if barrier != null:
		barrier.despawn()


## Call it when a level begins, since barriers do not outlast their level.
func forget_all() -> void:
	_id_by_player.clear()


func _is_clear(at: Transform3D) -> bool:
	for probe: Vector3 in PROBES:
		if not _rules.history.overlap_sphere(at * probe, PROBE_RADIUS).is_empty():
			return false
	return true
