class_name CtfBases
extends RefCounted
## Gives each team a base, and the spawn points around it.
##
## A level marks its bases with the groups [code]red_base[/code] and [code]blue_base[/code]. Without those, they are
## the two spawn points furthest apart that have a way between them in both directions.

const GROUPS: Dictionary[int, String] = {CtfTeams.RED: "red_base", CtfTeams.BLUE: "blue_base"}
## A team's share of the spawn points, which leaves the middle of the level to nobody.
const SHARE: float = 0.35
const MAX_SEARCHES: int = 32

## Where each team's flag stands.
var places: Dictionary[int, Vector3] = {}

var _rules: ArenaRules


func _init(rules: ArenaRules) -> void:
	_rules = rules


func build() -> void:
	var spawns: Array = _rules.soldiers.spawn_points[0]
	places.clear()
	if GROUPS.values().all(_rules.has_markers):
		for team: int in GROUPS:
			places[team] = _rules.get_markers(GROUPS[team])[0].origin
	elif not spawns.is_empty():
		_choose_among(spawns.map(func(spawn: Transform3D) -> Vector3: return spawn.origin))
	for team: int in places:
		_rules.spawn(&"base", Transform3D(Basis(), places[team])).side = team
		var nearest: Array = spawns.duplicate()
		nearest.sort_custom(_is_nearer.bind(places[team]))
		_rules.soldiers.spawn_points[team] = nearest.slice(0, ceili(nearest.size() * SHARE))


func _choose_among(points: Array) -> void:
	var pairs: Array[Array] = []
	for from: int in points.size():
		for to: int in from + 1:
			pairs.append([-points[from].distance_to(points[to]), points[from], points[to]])
	pairs.sort()
	var chosen: Array = pairs[0]
	for pair: Array in pairs.slice(0, MAX_SEARCHES):
		if _has_way(pair[1], pair[2]) and _has_way(pair[2], pair[1]):
			chosen = pair
			break
	places = {CtfTeams.RED: chosen[1], CtfTeams.BLUE: chosen[2]}


func _has_way(from: Vector3, to: Vector3) -> bool:
	var path: PackedVector3Array = _rules.find_path(from, to)
	return not path.is_empty() and path[-1].distance_to(to) < 1.0


static func _is_nearer(a: Transform3D, b: Transform3D, place: Vector3) -> bool:
	return a.origin.distance_squared_to(place) < b.origin.distance_squared_to(place)
