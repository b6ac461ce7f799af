extends GutTest
## Rigid bodies as the rules push them and as players see them, live and replayed.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")
const Bodies = preload("fixtures/bodies/bodies.gd")
const Restless = preload("fixtures/bodies/restless.gd")
const CLOSE = Vector3.ONE * 0.03
const PATIENCE_SECONDS = 40.0


func _match(nodes = [], lag_ms = 60):
	return Duel.virtual_match(self, Bodies.game(nodes), {"lag_ms": lag_ms})


func _assert_drawn_at(node, entity):
	assert_almost_eq(node.global_position, entity.position, CLOSE)
	assert_lt(node.global_basis.get_rotation_quaternion().angle_to(entity.basis.get_rotation_quaternion()), 0.02)


func test_a_placed_body_is_an_entity_whose_node_shows_it_to_early_and_late_players():
	var crate = Bodies.box({"position": Vector3(30, 2, 0), "rotation": Vector3(0.3, 1, 2), "scale": Vector3.ONE * 2})
	crate.add_to_group("crates", true)
	crate.set_meta("worth", 3)
	var game = _match([crate])
	var early = game.add_player()
	game.run(5.0)
	var late = game.add_player()
	game.run(0.5)
	var body = game.rules.get_level_node("Box")
	assert_eq([body.name, body.get_meta("worth"), body.sleeping], [&"Box", 3, true])
	assert_eq(game.rules.get_level_nodes("crates"), [body])
	assert_almost_eq(body.position.y, 1.0, 0.03)
	for session in [early, late]:
		var node = session.level.get_node("Box")
		_assert_drawn_at(node, body)
		assert_true(node.visible)
		assert_almost_eq(node.scale, Vector3.ONE * 2, CLOSE)
		assert_eq(session.get_view(body.entity_id).get_rigid_body(), node)


func test_the_engine_never_moves_a_placed_body_and_its_script_reads_its_velocity():
	var crate = Bodies.floating({"linear_velocity": Vector3(1, 0, 0)})
	crate.set_script(Restless)
	var node = _match([crate]).add_player().level.get_node("Box")
	var drawn = node.global_transform
	for tick in 6:
		await get_tree().physics_frame
	assert_eq(node.global_transform, drawn)
	assert_almost_eq(node.linear_velocity, Vector3(1, 0, 0), CLOSE)


func test_one_under_a_platform_or_another_body_goes_its_own_way():
	var lift = Duel.with(NetPlatform.new(), {"name": "Lift", "position": Vector3(40, 5, 0), "travel": Vector3(9, 0, 0)})
	Duel.add(lift, CollisionShape3D.new(), {"shape": BoxShape3D.new()})
	var outer = Duel.add(lift, Bodies.floating({"position": Vector3(0, 9, 0), "linear_velocity": Vector3.UP}))
	outer.add_child(Bodies.box({"position": Vector3(0, -13.5, 5)}))
	var game = _match([lift])
	var session = game.add_player()
	game.run(3.0)
	assert_almost_eq(session.level.get_node("Lift/Box/Box").global_position, Vector3(40, 0.5, 5), CLOSE)


func test_a_despawned_one_is_hidden_from_all_and_returns_with_its_level():
	var game = _match([Bodies.box({"position": Vector3(30, 0.5, 0)})])
	var early = game.add_player()
	game.rules.get_level_node("Box").despawn()
	var late = game.add_player()
	game.run(0.5)
	assert_eq([early.level.get_node("Box").visible, late.level.get_node("Box").visible], [false, false])
	assert_null(game.rules.get_level_node("Box"))
	for level in ["field", "yard"]:
		game.rules.change_level(level)
		game.run(1.5)
	assert_true(late.level.get_node("Box").visible)
	_assert_drawn_at(late.level.get_node("Box"), game.rules.get_level_node("Box"))


func test_one_that_is_kept_from_a_player_is_hidden_until_it_is_sent():
	var game = _match([Bodies.box({"position": Vector3(30, 0.5, 0)})])
	var session = game.add_player()
	var player = game.rules.get_players()[0]
	var bodies = [game.rules.get_level_node("Box"), game.rules.spawn("box", Things.at(40, 0.5, 0))]
	for body in bodies:
		body.set_relevant_to(player, false)
	game.run(0.5)
	assert_false(session.level.get_node("Box").visible)
	for body in bodies:
		body.teleport(body.transform.translated(Vector3.BACK * 5))
		body.reset_relevant_to(player)
	game.run(1.0)
	for body in bodies:
		var node = session.get_view(body.entity_id).get_rigid_body()
		assert_true(node.is_visible_in_tree())
		_assert_drawn_at(node, body)


func test_a_spawned_body_is_shown_as_its_own_scene():
	var game = _match()
	var session = game.add_player()
	var body = game.rules.spawn("box", Transform3D(Basis(Vector3.BACK, 1.2), Vector3(30, 2, 0)))
	game.run(4.0)
	var view = session.get_view(body.entity_id)
	_assert_drawn_at(view, body)
	_assert_drawn_at(view.get_node("Box/Mesh"), body)
	assert_almost_eq(absf(body.basis.x.y), 1.0, 0.01)


func test_impulses_forces_and_velocities_have_godots_meanings():
	var game = _match([Bodies.floating()])
	var body = game.rules.get_level_node("Box")
	body.apply_central_impulse(Vector3(10, 0, 0))
	body.apply_torque_impulse(Vector3(0, 10.0 / 6.0, 0))
	assert_almost_eq(body.linear_velocity, Vector3(1, 0, 0), CLOSE)
	assert_almost_eq(body.angular_velocity, Vector3(0, 1, 0), CLOSE)
	body.linear_velocity = Vector3.ZERO
	body.angular_velocity = Vector3.ZERO
	body.apply_force(Vector3(600, 0, 0), Vector3.UP / 6.0)
	body.apply_central_force(Vector3(0, 0, 600))
	body.apply_torque(Vector3(100, 0, 0))
	game.run(0.2)
	assert_almost_eq(body.linear_velocity, Vector3(1, 0, 1), CLOSE, "a force lasts for one tick")
	assert_almost_eq(body.angular_velocity, Vector3(1, 0, -1), CLOSE)


func test_the_rules_freeze_it_put_it_to_sleep_and_teleport_it():
	var game = _match()
	var body = game.rules.spawn("box", Things.at(30, 50, 0))
	for property in ["freeze", "sleeping"]:
		body.set(property, true)
		var held = body.position
		game.run(0.3)
		assert_eq(body.position, held)
		body.set(property, false)
		game.run(0.3)
		assert_lt(body.position.y, held.y - 0.2)
	body.teleport(Transform3D(Basis(Vector3.RIGHT, 1.0), Vector3(20, 9, 0)))
	assert_eq([body.position, body.linear_velocity], [Vector3(20, 9, 0), Vector3.ZERO])
	assert_almost_eq(body.rotation, Vector3(1, 0, 0), CLOSE)


func test_bad_values_are_refused_and_change_nothing():
	var game = _match([Bodies.floating()])
	var body = game.rules.get_level_node("Box")
	print("expect-error: NetEntity.apply_impulse: (NaN, 0, 0) is not finite")
	body.apply_impulse(Vector3(NAN, 0, 0))
	print("expect-error: NetEntity.apply_force: (0, inf, 0) is not finite")
	body.apply_force(Vector3.ONE, Vector3(0, INF, 0))
	print("expect-error: NetEntity.angular_velocity")
	body.angular_velocity = Vector3.INF
	print("expect-error: NetEntity.freeze: it must be a bool")
	body.freeze = "yes"
	print("expect-error: NetEntity.mass: it is baked")
	body.mass = 3.0
	print('expect-error: "crate" is no rigid body')
	game.rules.spawn("crate", Things.at(0, 0, 30)).apply_central_impulse(Vector3.ONE)
	game.run(0.2)
	assert_eq([body.position, body.freeze, body.mass], [Vector3(30, 10, 0), false, 10.0])
	body.apply_impulse(Vector3.ONE * 3e38, Vector3.ONE * 3e38)
	game.run(0.2)
	assert_true(body.transform.is_finite())


func test_a_games_fields_may_have_the_names_of_a_bodys_properties():
	var described = Duel.game()
	for field_name in ["mass", "steering", "sleeping", "angular_velocity"]:
		described.entity_types[1].fields.append(Duel.field(field_name, NetField.KIND_INT, {"default_value": 7}))
	var crate = Duel.virtual_match(self, described).rules.spawn("crate", Things.at(0, 0, 30))
	crate.steering += 1
	assert_eq([crate.mass, crate.steering, crate.sleeping, crate.get("angular_velocity")], [7, 8, 7, 7])


func test_contacts_begin_and_end_with_the_level_and_with_other_bodies():
	var game = _match([Bodies.box({"position": Vector3(30, 1, 0), "contact_monitor": true})])
	var body = game.rules.get_level_node("Box")
	var entered = Duel.record(body.body_entered)
	var exited = Duel.record(body.body_exited)
	game.run(3.0)
	assert_eq([entered, exited], [[[null]], []], "falling asleep ends no contact")
	var other = game.rules.spawn("box", Things.at(30, 1.7, 0))
	var unmonitored = Duel.record(other.body_entered)
	game.run(1.0)
	assert_eq([body.get_colliding_bodies(), body.get_contact_count()], [[other], 2])
	other.teleport(Things.at(40, 1, 0))
	game.run(0.5)
	assert_eq([entered, exited, unmonitored], [[[null], [other]], [[other]], []])


func test_one_that_leaves_the_world_is_reported_once():
	var game = _match()
	var body = game.rules.spawn("box", Things.at(500, -150, 0))
	body.linear_velocity = Vector3.DOWN * 100.0
	game.run(3.0)
	assert_eq(game.rules.heard, [["left the world", body]])


func test_a_shot_and_a_blast_knock_it_about():
	var game = _match([Bodies.box({"position": Vector3(-6, 0.5, 0)})], 150)
	var session = game.add_player()
	var body = game.rules.get_level_node("Box")
	for slot in 2:
		session.driver.weapon_slot = slot
		game.run(2.0)
		var before = body.position
		session.driver.look_toward(session.level.get_node("Box").position)
		Duel.tap(session, "fire")
		game.run(1.5)
		assert_eq(game.rules.heard.back()[1].target, body)
		assert_lt(body.position.x, before.x - 0.15)


func test_a_character_pushes_it():
	var game = _match([Bodies.box({"position": Vector3(0, 0.5, -2)})], 150)
	var session = game.add_player()
	game.rules.get_entity(session.local_player_id).teleport(Transform3D())
	game.run(1.0)
	session.driver.direction = Vector2(0, 1)
	game.run(1.5)
	assert_gt(session.level.get_node("Box").position.distance_to(Vector3(0, 0.5, -2)), 1.0)


func test_a_kill_cam_and_a_recording_show_it_as_it_moved():
	var folder = DirAccess.create_temp("bodies")
	var host = Duel.session(self, Bodies.game([Bodies.box({"position": Vector3(30, 0.5, 0)})]))
	var recorder = Duel.add(host, NetRecorder.new(), {"folder": folder.get_current_dir()})
	var cam = Duel.add(host, NetKillCam.new())
	host.host()
	await wait_until(func(): return host.local_view != null and host.clock.tick > 90, PATIENCE_SECONDS)
	host.send_message("do", {"what": "kick"})
	var live = host.level.get_node("Box")
	await wait_until(func(): return live.position.x > 35.0, PATIENCE_SECONDS)
	host.send_message("do", {"what": "die"})
	await wait_until(func(): return cam.playing, PATIENCE_SECONDS)
	var copy = cam.session.level.find_child("Mesh", true, false)
	assert_true(copy.is_visible_in_tree())
	assert_lt(copy.global_position.x, 34.0)
	assert_true(await wait_until(func(): return copy.global_position.x > 34.0, PATIENCE_SECONDS))
	await wait_until(func(): return live.linear_velocity == Vector3.ZERO and not cam.playing, PATIENCE_SECONDS)
	var end = live.global_transform
	host.leave()

	var viewer = Duel.session(self, host.game)
	var replay = Duel.add(viewer, NetReplay.new())
	assert_eq(replay.open(recorder.current_file), OK)
	await wait_until(func(): return viewer.get_views().size() == 2, PATIENCE_SECONDS)
	var node = viewer.level.get_node("Box")
	assert_almost_eq(node.position, Vector3(30, 0.5, 0), CLOSE)
	replay.seek(replay.length)
	await wait_until(func(): return node.position.distance_to(end.origin) < 0.05, 5.0)
	assert_almost_eq(node.position, end.origin, Vector3.ONE * 0.05)
	assert_almost_eq(node.basis.y, end.basis.y, Vector3.ONE * 0.05)
