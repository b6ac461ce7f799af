extends SceneTree
## Measures a horde that chases four players: as walkers, and as the engine's bodies and agents. After
## [code]--[/code] comes the exported level. It prints a line for each run: [code]enemies[/code] and a row's cells.
##
## The players roam while ticks are timed. For walkers they then stand far apart, and an enemy has reached them when it
## is beside one, or in the unbroken crowd around one.

const TICK: float = 1.0 / 60.0
const PLAYERS: int = 4
const COUNTS: Array[int] = [100, 1000]
const WARM_UP_TICKS: int = 300
const TIMED_TICKS: int = 900
## The engine's thousand take too long to be given as many.
const ENGINE_TICKS: int = 60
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

	var moving: int = 0
	var before: Array[float] = [_server_ms(test), _cpu_ms(), Time.get_ticks_usec() / 1000.0]
	_trails.clear()
	for _tick: int in TIMED_TICKS:
		test.run(TICK)
		moving += enemies.filter(func(enemy: NetEntity) -> bool: return enemy.velocity != Vector3.ZERO).size()
		_trails.append(_positions(players))
	# The clients run on this thread too, so the server's share of its real time is taken as its share of its CPU.
	var share: float = (_server_ms(test) - before[0]) / (Time.get_ticks_usec() / 1000.0 - before[2])
	var tick_ms: float = share * (_cpu_ms() - before[1]) / TIMED_TICKS
	for index: int in PLAYERS:
		sessions[index].driver.autopilot = PredictionDriver.AUTOPILOT_OFF
		players[index].teleport(Transform3D(Basis(), _places[index]))
	test.run(GATHERING_SECONDS)
	var reached: int = _count_gathered(_positions(players), _positions(enemies))
	_report("Walkers, with 4 clients", count, tick_ms, float(moving) / TIMED_TICKS, "%d%%" % (100.0 * reached / count))
	test.free()


func _run_agents(count: int) -> void:
	var bodies: Array[CharacterBody3D] = []
	for index: int in count:
		bodies.append(_agent(_place_of_enemy(index)))
	var moving: int = 0
	await physics_frame
	var before: float = _cpu_ms()
	for tick: int in ENGINE_TICKS:
		for index: int in count:
			var agent: NavigationAgent3D = bodies[index].get_child(1)
			if tick == 0 or (tick + index) % RETARGET_TICKS == 0:
				agent.target_position = _trails[tick][index % PLAYERS]
			var way: Vector3 = (agent.get_next_path_position() - bodies[index].position) * Vector3(1, 0, 1)
			agent.velocity = way.normalized() * SPEED
			moving += int(bodies[index].velocity != Vector3.ZERO)
		await physics_frame
	var tick_ms: float = (_cpu_ms() - before) / ENGINE_TICKS
	_report("`CharacterBody3D`, `NavigationAgent3D`", count, tick_ms, float(moving) / ENGINE_TICKS, "Not run")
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


func _cpu_ms() -> float:
	OS.delay_usec(1)
	return FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line().split(" ")[0].to_float() / 1e6


func _report(kind: String, count: int, tick_ms: float, moving: float, reached: String) -> void:
	print("enemies\t%s\t%d\t%.2f ms\t%d%%\t%s" % [kind, count, tick_ms, 100.0 * moving / count, reached])
