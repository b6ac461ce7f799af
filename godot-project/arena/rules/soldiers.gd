class_name ArenaSoldiers
extends RefCounted
## Puts players' characters into the level, away from their enemies, with full health and ammo.

const TYPE: StringName = &"soldier"
const FULL_HEALTH: int = 100
const LOADOUT: Dictionary[StringName, int] = {&"health": FULL_HEALTH, &"bullets": 30, &"rockets": 4, &"grenades": 2}
## How many spawn points a level without markers gets.
const SPREAD_POINTS: int = 64
## How many of the longest-unused spawn points are compared.
const CANDIDATES: int = 6

var _rules: ArenaRules
var _by_player: Dictionary[int, NetEntity] = {}
var _spawn_points: Array[Transform3D] = []


func _init(rules: ArenaRules) -> void:
	_rules = rules


## Finds the spawn points of a level that has just begun, and so has no characters yet.
func survey_level() -> void:
	_by_player.clear()
	_spawn_points.clear()
	if _rules.has_markers("spawn"):
		_spawn_points.assign(_rules.get_markers("spawn"))
	else:
		for point: Vector3 in _rules.get_walkable_points(SPREAD_POINTS):
			_spawn_points.append(Transform3D(Basis(Vector3.UP, _spawn_points.size()), point))
	if _spawn_points.is_empty():
		push_error('Level "%s" has no marker over a floor that can be walked on.' % _rules.level_name)


## The player's character, or null for one who is loading or watching.
func of(player: NetPlayer) -> NetEntity:
	return _by_player.get(player.id)


func all() -> Array[NetEntity]:
	return _by_player.values()


func spawn(player: NetPlayer) -> void:
	if of(player) != null or _spawn_points.is_empty():
		return
	var soldier: ArenaTypes.SoldierEntity = _rules.spawn_character(player, TYPE, _safest_point())
	if soldier != null:
		soldier.color = ArenaPalette.COLORS[_by_player.size() % ArenaPalette.COLORS.size()]
		_by_player[player.id] = soldier
		_equip(soldier)


func respawn(soldier: NetEntity) -> void:
	soldier.teleport(_safest_point())
	soldier.velocity = Vector3.ZERO
	soldier.alive = true
	_equip(soldier)


func forget(player: NetPlayer) -> void:
	_by_player.erase(player.id)


func _equip(soldier: NetEntity) -> void:
	for field: StringName in LOADOUT:
		soldier.set(field, LOADOUT[field])


func _safest_point() -> Transform3D:
	var enemies: PackedVector3Array = []
	for soldier: NetEntity in all():
		if soldier.alive:
			enemies.append(soldier.position)
	var best: int = 0
	var most_room: float = -1.0
	for index: int in mini(CANDIDATES, _spawn_points.size()):
		var room: float = INF
		for enemy: Vector3 in enemies:
			room = minf(room, enemy.distance_squared_to(_spawn_points[index].origin))
		if room > most_room:
			best = index
			most_room = room
	_spawn_points.append(_spawn_points.pop_at(best))
	return _spawn_points.back()
