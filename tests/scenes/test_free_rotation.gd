extends GutTest
## Entities with a whole orientation: as the rules turn them, and as they are drawn, shot, stood on and replayed.

const Duel = preload("fixtures/duel/duel.gd")
const Yard = preload("fixtures/queries/yard.gd")
const Rules = preload("fixtures/queries/tumbling_rules.gd")
const PATIENCE_SECONDS = 40.0


func _match(settings = {}, lag_ms = 0):
	return Duel.virtual_match(self, Yard.game(Rules), {"rules_settings": settings, "lag_ms": lag_ms})


func _assert_basis(got, expected, margin = 0.001):
	for axis in 3:
		assert_almost_eq(got[axis], expected[axis], Vector3.ONE * margin)


func _plank_in(session):
	return session.get_views().filter(func(view): return view.type_name == &"plank").front()


func test_spawn_teleport_and_transform_take_a_whole_orientation():
	var game = _match({"roll": 0.5})
	var view = _plank_in(game.add_player())
	var plank = game.rules.plank
	_assert_basis(view.basis, Basis(Vector3.BACK, 0.5))
	for euler in [Vector3(1, 2, 3), Vector3(PI / 2, 0, 0), Vector3(0, 0, PI)]:
		plank.teleport(Yard.at(20, 5, 0, Basis.from_euler(euler)))
		game.run(0.3)
		_assert_basis(view.basis, Basis.from_euler(euler))
		plank.transform = Yard.at(21, 5, 0, Basis.from_euler(-euler / 2).scaled_local(Vector3(1, 2, 3)))
		game.run(0.3)
		_assert_basis(view.basis, Basis.from_euler(-euler / 2))
		assert_eq(view.position, Vector3(21, 5, 0))


func test_yaw_and_pitch_turn_it_and_keep_its_roll():
	var plank = _match({"roll": 0.5}).rules.plank
	plank.yaw = 1.0
	plank.pitch = -0.25
	_assert_basis(plank.transform.basis, Basis.from_euler(Vector3(-0.25, 1.0, 0.5)))
	assert_almost_eq(Vector2(plank.yaw, plank.pitch), Vector2(1.0, -0.25), Vector2.ONE * 1e-5)


func test_turns_too_small_to_send_add_up():
	var plank = _match({"roll": 1.0}).rules.plank
	for step in 2000:
		plank.transform = plank.transform.rotated_local(Vector3.BACK, 1e-5)
	_assert_basis(plank.transform.basis, Basis(Vector3.BACK, 1.02), 2e-4)


func test_any_other_type_stays_upright():
	var crate = _match().rules.spawn(&"crate", Yard.at(0, 0, 20, Basis(Vector3.BACK, 1.0)))
	_assert_basis(crate.transform.basis, Basis())
	crate.transform = Yard.at(1, 2, 20, Basis.from_euler(Vector3(0.3, 1.0, 0.4)))
	_assert_basis(crate.transform.basis, Basis(Vector3.UP, 1.0))
	assert_eq(crate.position, Vector3(1, 2, 20))


func test_a_transform_with_no_orientation_is_refused():
	var plank = _match({"roll": 0.5}).rules.plank
	var before = plank.transform
	print("expect-error: the transform's basis is flat")
	plank.transform = Yard.at(0, 0, 0, Basis.from_scale(Vector3.ZERO))
	print("expect-error: the transform is not finite")
	plank.transform = Yard.at(0, INF, 0)
	assert_eq(plank.transform, before)


func test_a_tumbling_plank_is_hit_where_it_was_drawn_at_200_ms():
	var game = _match({"spin": 3.0}, 200)
	var player = game.add_player()
	game.run(0.5)
	var plank = game.rules.plank
	for shot in 5:
		var tip = _plank_in(player).transform * Vector3(2.8, 0, 0.98)
		assert_gt(tip.distance_to(plank.transform * Vector3(2.8, 0, 0.98)), 0.5, "it has turned on since")
		plank.health = 100
		var hit = Yard.fire(game, player, tip)
		assert_eq(hit.target, plank)
		assert_lt(hit.position.distance_to(tip), 0.3)


func test_a_character_stands_on_a_tilting_plank_with_no_correction():
	var game = _match({"spin": 0.1}, 150)
	var player = game.add_player()
	var soldier = game.rules.get_entity(player.local_player_id)
	soldier.teleport(Yard.at(12, 5, -10))
	game.run(1.0)
	var corrections = player.get_client_stats().corrections
	var height = soldier.position.y
	game.run(2.0)
	assert_true(soldier.grounded)
	assert_almost_eq(soldier.position.y - height, 0.4, 0.1)
	assert_eq([player.get_client_stats().corrections, game.rules.crushes], [corrections, []])


func test_the_rules_hear_of_a_character_under_a_falling_plank():
	var game = _match()
	var soldier = game.rules.get_entity(game.add_player().local_player_id)
	var plank = game.rules.plank
	plank.teleport(Yard.at(0, 2.5, soldier.position.z, Basis(Vector3.BACK, PI)))
	for tick in 60:
		plank.position.y -= 0.035
		game.run(1.0 / 60.0)
	game.run(0.5)
	assert_eq(game.rules.crushes[0], [soldier, {"was_put_out": true, "platform": &"", "entity": plank}])
	assert_eq(game.rules.history.overlap_sphere(soldier.position + Vector3.UP * 0.4, 0.35), [soldier])


func test_a_kill_cam_and_a_replay_show_the_orientation_and_name_the_surface():
	var folder = DirAccess.create_temp("replays")
	var host = Duel.session(self, Yard.game(Rules), {"rules_settings": {"roll": 0.5, "bots": 1}})
	var recorder = Duel.add(host, NetRecorder.new(), {"folder": folder.get_current_dir()})
	var cam = Duel.add(host, NetKillCam.new())
	var confirmed = Duel.record(host.shot_confirmed)
	host.host()
	await wait_until(func(): return host.local_view != null and host.clock.tick > 90, PATIENCE_SECONDS)
	assert_almost_eq(host.get_server_stats().game.drop, 2.5, 0.001, "the server's thread made a shape and cast it")
	host.driver.look_toward(Vector3(0, 3.9, -20))
	Duel.tap(host, "fire")
	await wait_until(func(): return not confirmed.is_empty(), PATIENCE_SECONDS)
	host.send_message("do", {"what": "die"})
	await wait_until(func(): return cam.playing, PATIENCE_SECONDS)
	var replayed = Duel.record(cam.session.shot_fired)
	await wait_until(func(): return not replayed.is_empty(), PATIENCE_SECONDS)
	assert_eq(replayed[0][0].surface, &"brick")
	_assert_basis(_plank_in(cam.session).basis, Basis(Vector3.BACK, 0.5))
	host.leave()

	# The level may since have lost or gained a surface, which gives the others new numbers.
	for level in [Yard.level(), Yard.level(""), Yard.level("asphalt")]:
		var session = Duel.session(self, Yard.game(Rules, level))
		var replay = Duel.add(session, NetReplay.new(), {"speed": 8.0})
		var shots = Duel.record(session.shot_fired)
		assert_eq(replay.open(recorder.current_file), OK)
		await wait_until(func(): return not shots.is_empty(), PATIENCE_SECONDS)
		assert_eq(shots[0][0].surface, &"brick")
		_assert_basis(_plank_in(session).basis, Basis(Vector3.BACK, 0.5))
