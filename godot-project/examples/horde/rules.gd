class_name HordeRules
extends NetRules
## Runs the siege on the server: a rest, a wave, and a larger one, until every knight is down.

## The options of the match's [code]phase[/code] field.
enum Phase { REST, FIGHT, LOST }

const KNIGHTS: int = 1
const FOES: int = 2
const PAUSE_SECONDS: float = 6.0
const BARRICADES_FALL_IN_WAVE: int = 3
const COLOURS: Array[Color] = [Color("3d8bff"), Color("ff5a4d"), Color("ffc933"), Color("35d9a0")]

var waves: HordeWaves = HordeWaves.new()

@onready var siege: HordeTypes.MatchFields = match_fields


func _ready() -> void:
	add_node(waves)
	waves.beaten.connect(_rest)
	_level_changed()


## A lost game starts again by loading the level, which brings back its pots and barricades.
func _level_changed() -> void:
	siege.wave = 0
	siege.foes_left = 0
	for player: HordeTypes.PlayerFields in get_players():
		player.coins = 0
	_rest()


func _player_joined(player: NetPlayer) -> void:
	var taken: Array = get_players().map(func(other: HordeTypes.PlayerFields) -> Color: return other.colour)
	var unused: Array[Color] = COLOURS.filter(func(colour: Color) -> bool: return colour not in taken)
	(player as HordeTypes.PlayerFields).colour = unused.front() if unused else COLOURS.pick_random()
	player.team = KNIGHTS


func _player_ready(player: NetPlayer) -> void:
	var spawns: Array[Transform3D] = get_markers("spawns")
	spawn_character(player, "knight", spawns[get_players().find(player) % spawns.size()])


func _tick(_delta: float) -> void:
	if siege.phase == Phase.FIGHT and get_nearest_knight(Vector3.ZERO) == null:
		siege.phase = Phase.LOST
		waves.stop()
		start_round_clock(PAUSE_SECONDS)


func _round_clock_ended() -> void:
	if siege.phase == Phase.LOST:
		change_level(level_name)
	elif get_knights().is_empty():
		_rest()
	else:
		_fight()


## Only the beacon shoots.
func _shot(hit: NetHit) -> void:
	if hit.target is HordeFoe:
		hit.target.take_hit(hit.origin)


func get_knights() -> Array[HordeKnight]:
	var knights: Array[HordeKnight] = []
	for player: NetPlayer in get_players():
		if get_entity(player.id):
			knights.append(get_entity(player.id))
	return knights


## It is null if no knight is standing.
func get_nearest_knight(place: Vector3) -> HordeKnight:
	var nearest: HordeKnight = null
	var least: float = INF
	for knight: HordeKnight in get_knights():
		if knight.health > 0 and place.distance_to(knight.position) < least:
			nearest = knight
			least = place.distance_to(knight.position)
	return nearest


func drop_coins(count: int, place: Vector3) -> void:
	for _coin: int in count:
		spawn("coin", Transform3D(Basis.IDENTITY, place))


func _rest() -> void:
	siege.phase = Phase.REST
	set_platform_open("Gate", false)
	start_round_clock(PAUSE_SECONDS)
	for knight: HordeKnight in get_knights():
		knight.rise()


func _fight() -> void:
	siege.phase = Phase.FIGHT
	siege.wave += 1
	set_platform_open("Gate", true)
	set_piece_enabled("Barricades", siege.wave < BARRICADES_FALL_IN_WAVE)
	add_replay_marker("wave %d" % siege.wave)
	waves.begin()
