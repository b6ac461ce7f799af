class_name HeistRules
extends NetRules
## Runs the heist on the server: a thief reads the terminal, takes the gem, and carries it to the van.

## The options of a thief's [code]task[/code] field.
enum Task { TERMINAL, GEM, VAN, CUSTODY }

const THIEVES: int = 1
const GUARDS: int = 2
const GRAB_DISTANCE: float = 1.6
## How far a carried gem leans back for each metre a second of its thief's speed.
const GEM_LEAN: float = 0.08
const CUSTODY_SECONDS: float = 3.0
const BEACON_SECONDS: float = 10.0

var patrols: HeistPatrols = HeistPatrols.new(self)
var gem: NetEntity

var _carrier_id: int = 0


func _ready() -> void:
	gem = spawn("gem", get_markers("plinths").pick_random())
	for mount: Transform3D in get_markers("cameras"):
		spawn("camera", mount)
	patrols.hire()


func _player_ready(player: NetPlayer) -> void:
	if player.is_bot:
		patrols.post(player)
		return
	var spawns: Array[Transform3D] = get_markers("spawns")
	spawn_character(player, "thief", spawns[get_thieves().size() % spawns.size()]).team = THIEVES
	gem.set_relevant_to(player, false)


func _player_left(player: NetPlayer, _reason: String) -> void:
	if player.id == _carrier_id:
		_hide_gem()
	_recall_mouse(player)


func _tick(delta: float) -> void:
	patrols.advance(delta)
	for thief: NetEntity in get_thieves():
		if thief.task == Task.GEM and _carrier_id == 0 and thief.position.distance_to(gem.position) < GRAB_DISTANCE:
			_carrier_id = thief.entity_id
			thief.task = Task.VAN
		if thief.entity_id == _carrier_id:
			_carry_gem(thief)


func _bot_command(_guard: NetEntity, cmd: NetCommand) -> void:
	cmd.direction *= patrols.get_pace()


func _trigger_entered(trigger: StringName, entity: NetEntity) -> void:
	if entity.team != THIEVES:
		return
	if trigger == &"Terminal" and entity.task == Task.TERMINAL:
		entity.task = Task.GEM
		gem.set_relevant_to(entity.player, true)
		set_piece_enabled("Cases", false)
	elif trigger == &"Van" and entity.entity_id == _carrier_id:
		for thief: NetEntity in get_thieves():
			thief.gems += 1
		_hide_gem()


func _shot(hit: NetHit) -> void:
	if hit.target and hit.target.team == THIEVES:
		_arrest(hit.target)
	elif hit.target and hit.target.type_name == &"mouse":
		hit.target.despawn()


func _message(player: NetPlayer, message: StringName, _data: Dictionary) -> void:
	var thief: NetEntity = get_entity(player.id)
	if message == &"beacon" and thief and thief.alive:
		var beacon: NetEntity = spawn("beacon", thief.transform)
		beacon.team = THIEVES
		beacon.team_only = true
		await wait(BEACON_SECONDS)
		beacon.despawn()
	elif message == &"scout" and thief and thief.alive and not _recall_mouse(player):
		# The thief stands by meanwhile, and can be caught.
		set_steered_entity(player, spawn("mouse", thief.transform.translated(Vector3.UP * 0.1), player))


## The humans' characters, those in custody included.
func get_thieves() -> Array[NetEntity]:
	return get_entities().filter(func(entity: NetEntity) -> bool: return entity.type_name == &"thief")


## A thief in custody is off the team, and so loses the beacons and the far members of the crew.
func _arrest(thief: NetEntity) -> void:
	_recall_mouse(thief.player)
	thief.alive = false
	thief.team = 0
	thief.task = Task.CUSTODY
	gem.set_relevant_to(thief.player, false)
	if thief.entity_id == _carrier_id:
		_hide_gem()
	await wait(CUSTODY_SECONDS)
	if is_instance_valid(thief):
		thief.teleport(get_markers("spawns").pick_random())
		thief.alive = true
		thief.team = THIEVES
		thief.task = Task.TERMINAL


## Returns whether the player had a mouse out. Despawning it gives the player its thief back.
func _recall_mouse(player: NetPlayer) -> bool:
	for entity: NetEntity in get_entities():
		if entity.type_name == &"mouse" and entity.player == player:
			entity.despawn()
			return true
	return false


func _carry_gem(thief: NetEntity) -> void:
	var up: Vector3 = Vector3.UP - thief.velocity.slide(Vector3.UP) * GEM_LEAN
	gem.transform = Transform3D(Basis(Quaternion(Vector3.UP, up.normalized())), thief.position + Vector3.UP * 0.8)


func _hide_gem() -> void:
	_carrier_id = 0
	set_piece_enabled("Cases", true)
	gem.teleport(get_markers("plinths").pick_random())
	for thief: NetEntity in get_thieves():
		gem.set_relevant_to(thief.player, false)
		if thief.alive:
			thief.task = Task.TERMINAL
