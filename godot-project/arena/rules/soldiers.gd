class_name ArenaSoldiers
extends RefCounted
## Puts players' characters into the level, away from their enemies, with full health and ammo.

## A soldier has spawned or respawned.
signal equipped(soldier: NetEntity)

const TYPE: StringName = &"soldier"
const FULL_HEALTH: int = 100
const LOADOUT: Dictionary[StringName, int] = {&"health": FULL_HEALTH, &"bullets": 30, &"rockets": 4, &"grenades": 2}
## How many spawn points a level without markers gets.
const SPREAD_POINTS: int = 64
## How many of the longest-unused spawn points are compared.
const CANDIDATES: int = 6

## The spawn points of each team, longest unused first. Team 0, which is no team, has them all.
var spawn_points: Dictionary[int, Array] = {}

var _rules: ArenaRules
var _by_player: Dictionary[int, NetEntity] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


## Finds the spawn points of a level that has just begun, and so has no characters yet.
func survey_level() -> void:
	_by_player.clear()
	var points: Array[Transform3D] = []
	spawn_points = {0: points}
	if _rules.has_markers("spawn"):
		points.assign(_rules.get_markers("spawn"))
	else:
		for point: Vector3 in _rules.get_walkable_points(SPREAD_POINTS):
			points.append(Transform3D(Basis(Vector3.UP, points.size()), point))
	if points.is_empty():
		push_error('Level "%s" has no marker over a floor that can be walked on.' % _rules.level_name)


## The player's character, or null for one who is loading or watching.
func of(player: NetPlayer) -> NetEntity:
	return _by_player.get(player.id)


func all() -> Array[NetEntity]:
	return _by_player.values()


func spawn(player: NetPlayer) -> void:
	if of(player) != null or spawn_points[0].is_empty():
		return
	var soldier: ArenaTypes.SoldierEntity = _rules.spawn_character(player, TYPE, _safest_point(player.team))
	if soldier != null:
		soldier.color = ArenaPalette.COLORS[_by_player.size() % ArenaPalette.COLORS.size()]
		_by_player[player.id] = soldier
		_equip(soldier)


func respawn(soldier: NetEntity) -> void:
	soldier.teleport(_safest_point(soldier.player.team))
	soldier.velocity = Vector3.ZERO
	soldier.alive = true
	_equip(soldier)


func forget(player: NetPlayer) -> void:
	_by_player.erase(player.id)


func _equip(soldier: NetEntity) -> void:
	for field: StringName in LOADOUT:
		soldier.set(field, LOADOUT[field])
	equipped.emit(soldier)


func _safest_point(team: int) -> Transform3D:
	var points: Array = spawn_points[team]
	var others: PackedVector3Array = []
	for soldier: NetEntity in all():
		if soldier.alive:
			others.append(soldier.position)
	var best: int = 0
	var most_room: float = -1.0
	for index: int in mini(CANDIDATES, points.size()):
		var room: float = INF
		for other: Vector3 in others:
			room = minf(room, other.distance_squared_to(points[index].origin))
		if room > most_room:
			best = index
			most_room = room
	points.append(points.pop_at(best))
	return points.back()
