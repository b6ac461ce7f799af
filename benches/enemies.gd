extends SceneTree
## Measures a horde that chases four players: as walkers, and as the engine's bodies and agents. After
## [code]--[/code] comes the exported level. It prints a line for each run: [code]enemies[/code] and a row's cells.
##
## The players roam while ticks are timed. For walkers they then stand still, and an enemy has reached them when it is
## beside one, or in the unbroken crowd around one.

const TICK: float = 1.0 / 60.0
const PLAYERS: int = 4
const COUNTS: Array[int] = [100, 1000]
const WARM_UP_TICKS: int = 300
const TIMED_TICKS: int = 900
## The engine's thousand take too long to be given as many.
const ENGINE_TICKS: int = 120
const GATHERING_SECONDS: float = 30.0
const SPEED: float = 4.0
const BESIDE: float = 1.6
## An agent is told of its player's new place this often, in ticks.
const RETARGET_TICKS: int = 30

var _level: PackedScene
var _places: PackedVector3Array
## Where the players were on each timed tick, for the engine's agents to chase.
var _trails: Array[PackedVector3Array] = []


func _initialize() -> void:
	await process_frame
	_level = load(OS.get_cmdline_user_args()[0])
	for count: int in COUNTS:
		_run_walkers(count)
	if not "--walkers" in OS.get_cmdline_user_args():
		var ground: NavigationRegion3D = _baked_ground()
		for count: int in COUNTS:
			await _run_agents(count)
		ground.free()
	quit()


func _run_walkers(count: int) -> void:
	var test: NetTestMatch = _start()
	_places = test.rules.get_walkable_points(COUNTS.max() + PLAYERS)
	var sessions: Array[NetSession] = []
	var players: Array[NetEntity] = []
	for index: int in PLAYERS:
		sessions.append(test.add_player())
		var player: NetPlayer = test.rules.get_player(sessions[index].local_player_id)
		players.append(test.rules.spawn_character(player, &"soldier", Transform3D(Basis(), _places[index])))
		sessions[index].driver.autopilot = PredictionDriver.AUTOPILOT_ROAM
	var enemies: Array[NetEntity] = []
	for index: int in count:
		enemies.append(test.rules.spawn(&"enemy", Transform3D(Basis(), _place_of_enemy(index))))
		enemies[index].walk_after(players[index % PLAYERS])
	test.run(TICK * WARM_UP_TICKS)

	var times: Array[float] = []
	var moving: int = 0
	_trails.clear()
	for _tick: int in TIMED_TICKS:
		var before: float = _server_ms(test)
		test.run(TICK)
		times.append(_server_ms(test) - before)
		moving += enemies.filter(func(enemy: NetEntity) -> bool: return enemy.velocity != Vector3.ZERO).size()
		_trails.append(_positions(players))
	for session: NetSession in sessions:
		session.driver.autopilot = PredictionDriver.AUTOPILOT_OFF
	test.run(GATHERING_SECONDS)
	var reached: int = _count_gathered(_positions(players), _positions(enemies))
	_report("Walkers, the whole tick with 4 clients", count, times, moving, "%d%%" % (100.0 * reached / count))
	test.free()


func _run_agents(count: int) -> void:
	var bodies: Array[CharacterBody3D] = []
	for index: int in count:
		bodies.append(_agent(_place_of_enemy(index)))
	var times: Array[float] = []
	var moving: int = 0
	await physics_frame
	for tick: int in ENGINE_TICKS:
		var before: int = Time.get_ticks_usec()
		for index: int in count:
			var agent: NavigationAgent3D = bodies[index].get_child(1)
			if tick == 0 or (tick + index) % RETARGET_TICKS == 0:
				agent.target_position = _trails[tick][index % PLAYERS]
			var way: Vector3 = (agent.get_next_path_position() - bodies[index].position) * Vector3(1, 0, 1)
			agent.velocity = way.normalized() * SPEED
			moving += int(bodies[index].velocity != Vector3.ZERO)
		await physics_frame
		times.append((Time.get_ticks_usec() - before) / 1000.0)
	_report("`CharacterBody3D` with `NavigationAgent3D`, no network", count, times, moving, "")
	for body: CharacterBody3D in bodies:
		body.free()


## Like a walker, it avoids its neighbours and does not collide with them.
func _agent(place: Vector3) -> CharacterBody3D:
	var body: CharacterBody3D = CharacterBody3D.new()
	var capsule: CapsuleShape3D = CapsuleShape3D.new()
	var collider: CollisionShape3D = CollisionShape3D.new()
	var agent: NavigationAgent3D = NavigationAgent3D.new()
	capsule.radius = 0.4
	capsule.height = 1.8
	collider.shape = capsule
	collider.position.y = 0.9
	agent.radius = 0.4
	agent.avoidance_enabled = true
	agent.velocity_computed.connect(_move.bind(body))
	body.collision_layer = 2
	body.position = place
	body.add_child(collider)
	body.add_child(agent)
	root.add_child(body)
	return body


func _move(safe: Vector3, body: CharacterBody3D) -> void:
	body.velocity = Vector3(safe.x, 0.0 if body.is_on_floor() else body.velocity.y - 20.0 * TICK, safe.z)
	body.move_and_slide()


func _baked_ground() -> NavigationRegion3D:
	var region: NavigationRegion3D = NavigationRegion3D.new()
	region.navigation_mesh = NavigationMesh.new()
	region.navigation_mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
	region.navigation_mesh.agent_height = 1.75
	region.navigation_mesh.agent_max_climb = 0.5
	region.add_child(_level.instantiate())
	root.add_child(region)
	region.bake_navigation_mesh(false)
	NavigationServer3D.map_set_use_async_iterations(region.get_navigation_map(), false)
	return region


func _start() -> NetTestMatch:
	var test: NetTestMatch = NetTestMatch.new()
	test.game = NetGame.new()
	test.game.game_name = "enemies"
	var types: Array[NetEntityType] = []
	for type_name: StringName in [&"soldier", &"enemy"]:
		types.append(NetEntityType.new())
		types[-1].type_name = type_name
		types[-1].movement = NetMovement.new()
	types[1].movement.speed = SPEED
	test.game.entity_types = types

	var level: NetLevel = NetLevel.new()
	level.add_child(_level.instantiate())
	level.add_child(Marker3D.new())
	level.get_child(1).position = level.get_child(0).get_meta("spawn_points")[0]
	for child: Node in level.get_children():
		child.owner = level
	var scene: PackedScene = PackedScene.new()
	scene.pack(level)
	level.free()
	test.game.levels = {"level": scene}
	test.game.rules_script = GDScript.new()
	test.game.rules_script.source_code = "extends NetRules"
	test.game.rules_script.reload()
	test.lag_ms = 100
	root.add_child(test)
	test.start()
	return test


func _place_of_enemy(index: int) -> Vector3:
	return _places[(PLAYERS + index) % _places.size()]


func _positions(entities: Array[NetEntity]) -> PackedVector3Array:
	return PackedVector3Array(entities.map(func(entity: NetEntity) -> Vector3: return entity.position))


## All the time that the server's ticks have taken so far.
func _server_ms(test: NetTestMatch) -> float:
	var stats: Dictionary = test.get_server_stats()
	return stats.phase_ms.values().reduce(func(sum: float, mean: float) -> float: return sum + mean) * stats.ticks


func _count_gathered(players: PackedVector3Array, enemies: PackedVector3Array) -> int:
	var gathered: PackedVector3Array = players.duplicate()
	var next: int = 0
	while next < gathered.size():
		for index: int in range(enemies.size() - 1, -1, -1):
			if enemies[index].distance_to(gathered[next]) < BESIDE:
				gathered.append(enemies[index])
				enemies.remove_at(index)
		next += 1
	return gathered.size() - players.size()


func _report(kind: String, count: int, times: Array[float], moving: int, reached: String) -> void:
	times.sort()
	var share: float = 100.0 * moving / (count * times.size())
	print("enemies\t%s\t%d\t%.2f ms\t%d%%\t%s" % [kind, count, times[times.size() / 2], share, reached])
