extends GutTest
## An entity's calls that come from Node3D, and attaching it to another.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")
const PATIENCE_SECONDS = 40.0


func _assert_alike(got, expected, what = ""):
	for point in [Vector3.ZERO, Vector3.RIGHT, Vector3.UP]:
		assert_almost_eq(got * point, expected * point, Vector3.ONE * 0.002, what)


func _thing_in(session):
	var things = session.get_views().filter(func(view): return view.type_name == &"thing" and view.relevant)
	return things[0] if things else null


func _assert_carried(session):
	var thing = _thing_in(session)
	_assert_alike(thing.transform, thing.get_carrier().transform.translated_local(Vector3(1, 2, 0)))


func test_each_call_does_what_it_does_to_a_node_3d():
	var made = Things.game()
	made.entity_types[2].free_rotation = true
	var entity = Duel.virtual_match(self, made).rules.spawn("thing", Transform3D())
	var node = add_child_autofree(Node3D.new())
	var calls = [
		["set", "global_position", Vector3(1, 2, 3)],
		["look_at", Vector3(4, 0, -1)],
		["rotate_y", 0.4],
		["rotate_x", -0.3],
		["rotate_z", 2.0],
		["translate", Vector3(1, 0, 2)],
		["global_translate", Vector3(0, 1, 2)],
		["look_at_from_position", Vector3(5, 1, 1), Vector3.ZERO, Vector3(0, 1, 1), true],
		["set_indexed", "rotation:y", 1.0],
		["set", "rotation_degrees", Vector3(10, 20, 30)],
		["set", "basis", Basis(Vector3.RIGHT, 0.2)],
		["set", "global_transform", Things.at(7, 8, 9).rotated_local(Vector3.UP, 3.0)],
	]
	for call in calls:
		for target in [entity, node]:
			target.callv(call[0], call.slice(1))
		_assert_alike(entity.global_transform, node.global_transform, str(call))
		assert_almost_eq(entity.to_local(Vector3.ONE), node.to_local(Vector3.ONE), Vector3.ONE * 0.002)
		assert_almost_eq(entity.to_global(Vector3.ONE), node.to_global(Vector3.ONE), Vector3.ONE * 0.002)


func test_an_upright_entity_looks_with_its_yaw_and_pitch_and_refuses_no_direction():
	var entity = Duel.virtual_match(self, Things.game()).rules.spawn("thing", Transform3D())
	entity.look_at(Vector3(-1, 1, 0))
	print("expect-error: the target is where the entity is")
	entity.look_at(Vector3.ZERO)
	print("expect-error: the angle must be finite")
	entity.rotate_y(NAN)
	assert_almost_eq(entity.rotation, Vector3(PI / 4, PI / 2, 0), Vector3.ONE * 0.001)
	_assert_alike(entity.transform, Transform3D(Basis(Vector3.UP, PI / 2), Vector3.ZERO))


func test_it_is_carried_through_a_reconnect_and_stays_when_its_carrier_goes():
	var game = Duel.virtual_match(self, Things.game(), {"lag_ms": 150})
	var player = game.add_player()
	player.send_message("do", {"what": "carry"})
	player.driver.direction = Vector2.RIGHT
	game.run(1.0)
	_assert_carried(player)
	player.transport.loss_percent = 100
	game.run(11.0)
	player.transport.loss_percent = 0
	game.run(4.0)
	_assert_carried(player)
	var soldier = game.rules.get_entity(player.local_player_id)
	var thing = soldier.get_attached_entities()[0]
	assert_eq(thing.get_carrier(), soldier)
	var last = thing.position
	soldier.despawn()
	game.rules.spawn_character(game.rules.get_players()[0], "soldier", Transform3D())
	game.run(0.5)
	assert_eq([thing.get_carrier(), _thing_in(player).get_carrier()], [null, null])
	assert_almost_eq(_thing_in(player).position, last, Vector3.ONE * 0.01)


func test_mistakes_in_attaching_are_named():
	var rules = Duel.virtual_match(self, Things.game()).rules
	var things = [0, 1].map(func(x): return rules.spawn("thing", Things.at(x, 0, 0)))
	things[0].attach_to(things[1])
	print('expect-error: would form a ring: "thing"')
	things[1].attach_to(things[0])
	print("expect-error: turn on its `attachable`")
	rules.spawn("crate", Transform3D()).attach_to(things[0])
	print("expect-error: the carrier is null")
	things[0].attach_to(null)
	print("expect-error: the transform is not finite")
	things[0].attach_to(things[1], "", Things.at(NAN, 0, 0))
	assert_eq(things.map(func(thing): return thing.get_carrier()), [things[1], null])
	things[0].detach()
	assert_eq([things[0].get_carrier(), things[0].position], [null, Vector3(1, 0, 0)])


func test_a_kill_cam_and_a_replay_show_it_on_its_carrier():
	var folder = DirAccess.create_temp("replays")
	var host = Duel.session(self, Things.game(), {"rules_settings": {"bots": 1}})
	var recorder = Duel.add(host, NetRecorder.new(), {"folder": folder.get_current_dir()})
	var cam = Duel.add(host, NetKillCam.new())
	host.host()
	await wait_until(func(): return host.local_view != null and host.clock.tick > 60, PATIENCE_SECONDS)
	host.send_message("do", {"what": "be carried"})
	await wait_until(func(): return cam.playing and _thing_in(cam.session) != null, PATIENCE_SECONDS)
	_assert_carried(cam.session)
	host.leave()

	var session = Duel.session(self, Things.game())
	assert_eq(Duel.add(session, NetReplay.new(), {"speed": 4.0}).open(recorder.current_file), OK)
	await wait_until(func(): return _thing_in(session) != null, PATIENCE_SECONDS)
	_assert_carried(session)
