extends GutTest
## What the rules and entity scripts can do, in virtual time.

const Duel = preload("fixtures/duel/duel.gd")
const Crate = preload("fixtures/duel/crate.gd")
const SteeringRules = preload("fixtures/duel/steering_rules.gd")

var _game
var _rules
var _first
var _second


func _start(game = null):
	_game = Duel.virtual_match(self, game, {"lag_ms": 100})
	_rules = _game.rules
	_first = _game.add_player("First")
	_second = _game.add_player("Second")


func _heard(kind):
	return _rules.heard.filter(func(each): return each[0] == kind)


func _at(position, yaw = 0.0):
	return Transform3D(Basis(Vector3.UP, yaw), position)


func test_a_shot_on_a_running_target_is_predicted_scored_and_seen():
	_start()
	var signals = [
		_first.shot_fired, _first.shot_confirmed, _second.get_view(2).fired, _second.local_view.field_changed
	]
	var heard = signals.map(Duel.record)
	_second.driver.direction = Vector2.RIGHT
	_game.run(0.6)
	_first.driver.look_toward(_first.get_view(3).position + Vector3.UP)
	Duel.tap(_first, "fire")
	_game.run(0.04)
	assert_eq([heard[0][0][0].target_id, _first.local_view.ammo, heard[1]], [3, 199, []])
	_game.run(0.4)
	var hit = _heard("shot")[0][1]
	assert_eq([hit.shooter, hit.target, hit.weapon], [_rules.get_entity(2), _rules.get_entity(3), &"rifle"])
	assert_eq([heard[0].size(), heard[1][0][0].target_id, heard[2].size(), heard[3]], [1, 3, 1, [[&"health", 75]]])


func test_history_is_what_a_player_saw_or_else_the_last_tick():
	_start()
	_second.driver.direction = Vector2.RIGHT
	_game.run(0.6)
	var seen = _rules.history.get_hitboxes(_rules.get_entity(3), _rules.get_player(2))[0].transform.origin
	var now = _rules.get_entity(3).position + Vector3.UP * 0.9
	assert_gt(seen.distance_to(now), 0.7)
	var finds = func(point, viewer):
		return _rules.history.intersect_ray(point + Vector3.BACK * 3, point, viewer).get("entity") != null
	var player = _rules.get_player(2)
	assert_eq([finds.call(seen, player), finds.call(now, player)], [true, false])
	assert_eq([finds.call(seen, null), finds.call(now, null)], [false, true])
	assert_eq(_rules.history.overlap_sphere(seen, 0.1, player), [_rules.get_entity(3)])
	assert_eq(_rules.history.sweep_sphere(now + Vector3.UP * 5, now, 0.5).entity, _rules.get_entity(3))
	assert_eq(_first.intersect_ray(Vector3(0, 5, 5), Vector3(0, -5, 5)).position, Vector3(0, 0, 5))


func test_a_rocket_has_a_view_and_a_splash_and_lifts_its_shooter_without_a_correction():
	_start()
	var impacts = Duel.record(_second.projectile_hit)
	_first.driver.weapon_slot = 1
	_first.driver.pitch = -1.4
	_game.run(0.1)
	Duel.tap(_first, "fire")
	assert_true(_game.run_until(func(): return _first.has_node("Rocket"), 0.1))
	assert_true(_game.run_until(func(): return _first.local_view.position.y > 2.0, 1.0))
	_game.run(2.0)
	assert_gt(_heard("blast")[0][1].splash[_rules.get_entity(2)], 0.9)
	assert_eq([impacts.size(), _first.get_client_stats().corrections], [1, 0])


func test_an_entity_script_is_readied_ticked_found_placed_and_freed():
	var game = Duel.game()
	var root = Crate.new()
	Duel.add(root, Node3D.new(), {"name": "Lid", "position": Vector3(1, 2, 0)}).add_to_group("lids", true)
	game.entity_types[1].server_scene = Duel.pack(root)
	_start(game)
	var crate = _rules.spawn(&"crate", _at(Vector3(-5, 0, 0), PI / 2), _rules.get_player(2))
	_game.run(1.0)
	assert_eq([crate.ticks, _rules.get_nodes_in_group(&"lids")], [60, [crate.lid]])
	assert_lt(_rules.transform_of(crate.lid).origin.distance_to(Vector3(-5, 2, -1)), 0.001)
	var view = _second.get_view(crate.entity_id)
	assert_eq([view.health, view.player.name, view.type_name], [7, "First", &"crate"])

	var last_health = []
	_second.view_despawned.connect(func(gone): last_health.append(gone.health))
	crate.despawn()
	assert_eq([crate.alive, _rules.get_nodes_in_group(&"lids")], [false, []])
	_game.run(0.3)
	assert_eq([is_instance_valid(crate), last_health], [false, [7]])


func test_timers_deferred_calls_and_added_nodes_run_on_ticks():
	_start()
	var start = _rules.clock.tick
	var ticks = []
	var note = func(): ticks.append(_rules.clock.tick - start)
	_rules.wait(0.5).connect(note)
	_rules.defer(note)
	var node = Node.new()
	node.ready.connect(note)
	_rules.add_node(node)
	_game.run(1.0)
	assert_eq([ticks, node.get_parent()], [[0, 1, 30], _rules])


func test_a_mistake_is_named_and_changes_nothing():
	_start()
	var entity = _rules.get_entity(2)
	print('expect-error: there is no entity type "tank" (there is: "soldier", "crate")')
	assert_null(_rules.spawn(&"tank", Transform3D()))
	print("expect-error: already has a character")
	assert_null(_rules.spawn_character(entity.player, &"soldier", Transform3D()))
	print("expect-error: is not finite")
	entity.position = Vector3(NAN, 0, 0)
	print('expect-error: "health": it takes a finite number')
	entity.health = "full"
	print('expect-error: only the server may set "health"')
	_first.local_view.health = 1
	print('expect-error: only the entity\'s owner may set "tint"')
	_first.get_view(3).tint = Color.RED
	print("expect-error: does not let a player send it")
	assert_eq(_first.send_message("note", {}), FAILED)
	_game.run(0.5)
	assert_eq([entity.position.x, entity.health, _rules.get_entity(3).tint], [0.0, 100, Color.BLACK])
	entity.health = 5000
	assert_eq(entity.health, 100)


func test_messages_and_owner_written_fields_reach_the_others():
	_start()
	var heard = [_first.message_received, _second.message_received].map(Duel.record)
	_first.send_message("say", {"text": "[b]hello"})
	_first.local_view.tint = Color.RED
	_game.run(0.5)
	assert_eq(heard, [[], [[&"say", {"text": "[b]hello"}, 2]]])
	assert_eq(_heard("message"), [["message", 2, &"say", {"text": "[b]hello"}]])
	assert_eq(_second.get_view(2).tint, Color.RED)


func test_only_a_spectator_gets_anothers_detail_fields_and_eye():
	_start()
	_rules.get_entity(2).ammo = 17
	_game.run(0.5)
	assert_eq(_second.get_view(2).ammo, 200)
	var changes = Duel.record(_second.watched_player_changed)
	_rules.spectate(_rules.get_player(3), _rules.get_player(2))
	_game.run(0.5)
	assert_eq([_second.get_view(2).ammo, _second.watched_player_id], [17, 2])
	assert_lt(_second.driver.eye_transform.origin.distance_to(_rules.get_entity(2).eye_position), 0.01)
	var eye = _second.driver.eye_transform.origin
	assert_eq(_second.intersect_ray(eye + Vector3.UP, eye + Vector3.DOWN), {}, "a ray passes the watched character")
	_rules.spectate(_rules.get_player(3), null)
	_game.run(0.5)
	assert_eq(changes, [[2], [0]])


func test_a_character_goes_to_the_ai_and_back():
	_start()
	var roles = Duel.record(_first.local_view.role_changed)
	_rules.hand_to_ai(_rules.get_player(2), NetRules.BOT_IDLE)
	_rules.set_bot_goal(_rules.get_player(2), Vector3(-8, 0, 0))
	assert_true(_game.run_until(func(): return _first.local_view.position.x < -7.0, 5.0))
	_rules.hand_back(_rules.get_player(2))
	_game.run(0.5)
	assert_eq(roles, [[false], [true]])


func test_the_rules_may_replace_a_bots_command():
	_start(Duel.game(SteeringRules))
	var bot = _rules.add_bot("Bot", NetRules.BOT_IDLE)
	_game.run(2.0)
	assert_eq([bot.id, bot.is_bot], [2_000_000_000, true])
	assert_gt(_rules.get_entity(bot.id).position.x, 10.0)


func test_a_pickup_goes_at_once_and_comes_back():
	_start()
	var pack = _first.level.get_node("Pack")
	var entries = Duel.record(pack.entered)
	_first.driver.direction = Vector2.RIGHT
	assert_true(_game.run_until(func(): return not entries.is_empty(), 2.0))
	assert_eq([pack.visible, _heard("trigger")], [false, []])
	_game.run(1.0)
	assert_eq([_heard("trigger"), _second.level.get_node("Pack").visible], [[["trigger", &"Pack", 2, true]], false])
	_game.run(1.5)
	assert_eq([pack.visible, entries], [true, [[_first.local_view]]])


func test_the_round_clock_runs_on_every_machine_and_ends_once():
	_start()
	_rules.start_round_clock(3.0)
	_game.run(1.0)
	assert_almost_eq(_rules.round_seconds_left, 2.0, 0.02)
	assert_almost_eq(_first.round_seconds_left, 2.05, 0.03)
	_game.run(4.0)
	assert_eq([_heard("round").size(), _first.round_seconds_left], [1, 0.0])


func test_a_kicked_player_and_the_others_hear_why():
	_start()
	var gone = Duel.record(_first.player_left)
	_rules.kick(_rules.get_player(3), "Time for bed.")
	_game.run(0.5)
	assert_eq([_second.disconnect_reason, gone[0][1]], ["Time for bed.", "Time for bed."])
	assert_eq([_heard("left"), _rules.get_entity(3)], [[["left", "Second", "Time for bed.", true]], null])


func test_the_same_seed_gives_the_same_match():
	var ends = [1, 1, 2].map(
		func(random_seed):
			var link = {"lag_ms": 80, "jitter_ms": 20, "loss_percent": 5, "random_seed": random_seed}
			var game = Duel.virtual_match(self, null, link)
			game.add_player().driver.autopilot = PredictionDriver.AUTOPILOT_ROAM
			game.run(5.0)
			return game.rules.get_entity(2).position
	)
	assert_eq(ends[0], ends[1])
	assert_ne(ends[0], ends[2])
