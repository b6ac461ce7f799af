extends GutTest
## The controller's template runs on the engine's CharacterBody3D and on a character, over the same course.

const Kit = preload("fixtures/controller/kit.gd")
const Duel = preload("fixtures/duel/duel.gd")
const TICKS = 210
const SPACING = 20.0
## For each lane: the yaw, the ticks on which it runs, and those on which it jumps.
const LANES = {
	"floor": [0.3, [20, 150], [40, 120]],
	"hill": [0.0, [20, 200], []],
	"across a slope": [0.5, [20, 130], []],
	"jumps on a hill": [0.0, [20, 200], [35, 110]],
	"wall and corner": [0.6, [20, 200], [70]],
	"wall head on": [0.1, [20, 200], [100]],
	"steep slope": [0.5, [20, 130], []],
	"ceiling": [0.0, [20, 150], [30, 80]],
	"drop": [0.0, [20, 150], []],
	# A jump keeps pace with a lift that speeds up, where the engine's does not, so this one comes at its top speed.
	"lift": [0.0, [0, 0], [145]],
}


class Controls:
	var delta = 1.0 / 60.0
	var direction = Vector2.ZERO
	var jumps = false

	func get_vector(_left, _right, _forward, _back):
		return Vector2(direction.x, -direction.y)

	func is_pressed(_action):
		return jumps


func _origin(lane):
	return Vector3.RIGHT * SPACING * (LANES.keys().find(lane) - 5)


func _start(lane):
	return _origin(lane) + Vector3.UP * {"drop": 2.05, "lift": 0.55}.get(lane, 0.05)


## A face that rises, or falls, from an edge.
func _ramp(level, edge, degrees, length):
	var basis = Basis(Vector3.RIGHT, deg_to_rad(degrees))
	Kit.box(level, edge + basis * Vector3(0, -0.5, -length / 2), Vector3(16, 1, length), basis.get_euler())
	return edge + basis * Vector3.FORWARD * length


func _course():
	var level = Kit.yard()
	for lane in ["hill", "jumps on a hill"]:
		var top = _ramp(level, _origin(lane) + Vector3.FORWARD * 2, 25, 4.0)
		_ramp(level, _ramp(level, top, 0, 2.0), -25, 5.0)
	_ramp(level, _origin("across a slope") + Vector3.FORWARD * 2, 35, 12.0)
	_ramp(level, _origin("steep slope") + Vector3.FORWARD * 2, 60, 6.0)
	for lane in ["wall and corner", "wall head on"]:
		Kit.box(level, _origin(lane) + Vector3(0, 2, -3.5), Vector3(16, 4, 1))
		Kit.box(level, _origin(lane) + Vector3(-6.5, 2, 0), Vector3(1, 4, 8))
	Kit.box(level, _origin("ceiling") + Vector3(0, 2.8, -5), Vector3(8, 1, 20))
	Kit.box(level, _origin("drop") + Vector3.UP, Vector3(4, 2, 4))
	return level


func _controls(lane, tick):
	var runs = tick >= LANES[lane][1][0] and tick < LANES[lane][1][1]
	return Duel.with(Controls.new(), {"direction": Vector2(0, float(runs)), "jumps": tick in LANES[lane][2]})


func _state(body):
	return [body.position, [body.is_on_floor(), body.is_on_wall(), body.is_on_ceiling()]]


## Each lane's states, and under "platform" the height of the lift before each tick.
func _run_ours():
	var level = _course()
	var lift = {"position": _origin("lift"), "travel": Vector3.UP * 3, "seconds": 5.0, "name": "Lift"}
	Kit.shaped(level, NetPlatform.new(), Vector3(4, 1, 4), lift).motion = NetPlatform.MOTION_ON_DEMAND
	var game = Duel.virtual_match(self, Kit.game([Kit.Template.new()], level))
	var states = {"platform": []}
	var lanes = {}
	game.rules.steer = func(character, command):
		var lane = lanes[character]
		var controls = _controls(lane, states[lane].size())
		states[lane].append(_state(character))
		Duel.with(command, {"yaw": LANES[lane][0], "direction": controls.direction})
		command.set_button(&"jump", controls.jumps)
		if lane == "lift":
			var corner = _origin(lane) + Vector3(1.8, 0, 1.8)
			states.platform.append(game.rules.history.intersect_ray(corner + Vector3.UP * 20, corner).position.y - 0.5)
	for lane in LANES:
		var bot = game.rules.add_bot(lane, NetRules.BOT_IDLE)
		lanes[game.rules.spawn_character(bot, &"soldier", Transform3D(Basis(), _start(lane)))] = lane
		states[lane] = []
	game.run(0.4)
	game.rules.set_platform_open(&"Lift", true)
	game.run(TICKS / 60.0)
	game.free()
	return states


func _run_the_engines(heights):
	var source = Kit.source_of(Kit.Template).replace("NetAbility", "RefCounted").replace(": NetCommand", "")
	var controller = Kit.script(source.replace("NetCharacter", "CharacterBody3D")).new()
	var world = add_child_autofree(Node3D.new())
	var level = _course()
	for child in level.get_children():
		level.remove_child(child)
		world.add_child(child)
	level.free()
	var lift = Kit.shaped(world, AnimatableBody3D.new(), Vector3(4, 1, 4), {"position": _origin("lift")})
	var states = {}
	var bodies = {}
	for lane in LANES:
		var placed = {"position": _start(lane), "rotation": Vector3.UP * LANES[lane][0]}
		bodies[lane] = Duel.add(world, CharacterBody3D.new(), placed)
		var capsule = Duel.with(CapsuleShape3D.new(), {"radius": 0.4, "height": 1.8})
		Duel.add(bodies[lane], CollisionShape3D.new(), {"shape": capsule, "position": Vector3.UP * 0.9})
		states[lane] = []
	await get_tree().physics_frame
	for tick in TICKS:
		await get_tree().physics_frame
		lift.position.y = heights[tick + 1]
		for lane in LANES:
			states[lane].append(_state(bodies[lane]))
			controller._command(bodies[lane], _controls(lane, tick))
	return states


func test_paths_stay_within_5_cm_and_flags_within_a_tick():
	assert_eq(ProjectSettings.get_setting("physics/3d/physics_engine"), "Jolt Physics")
	var ours = _run_ours()
	var engines = await _run_the_engines(ours.platform)
	var flags_seen = {}
	for lane in LANES:
		var furthest = 0.0
		var differing = []
		for tick in range(1, TICKS - 1):
			furthest = maxf(furthest, ours[lane][tick][0].distance_to(engines[lane][tick][0]))
			for flag in 3:
				var near = engines[lane].slice(tick - 1, tick + 2).map(func(state): return state[1][flag])
				if ours[lane][tick][1][flag] not in near:
					differing.append([tick, flag])
				flags_seen[[flag, ours[lane][tick][1][flag]]] = true
		print("%s: at most %.1f cm apart" % [lane, furthest * 100])
		assert_lt(furthest, 0.05, lane)
		assert_eq(differing, [], lane)
	assert_eq(flags_seen.size(), 6, "each flag was both on and off")
	assert_gt(ours.lift[TICKS][0].y, 2.0)
