extends GutTest
## Kill cams in real time, on real threads and sockets.

const Duel = preload("fixtures/duel/duel.gd")
const Rules = preload("fixtures/replay/filmed_rules.gd")
const ArenaFilmedRules = preload("fixtures/replay/arena_filmed_rules.gd")
const PATIENCE_SECONDS = 40.0


func _kill_cam(game = Duel.game(Rules), bots = 2):
	var session = Duel.session(self, game, {"rules_settings": {"bots": bots}})
	session.add_child(Duel.with(NetRecorder.new(), {"enabled": false}))
	var cam = NetKillCam.new()
	session.add_child(cam)
	return cam


func _die(cam):
	var session = cam.get_parent()
	await wait_until(func(): return session.local_view != null and session.clock.tick > 90, PATIENCE_SECONDS)
	session.send_message("do", {"what": "die"})
	await wait_until(func(): return cam.playing, PATIENCE_SECONDS)
	assert_true(cam.playing)


func _until_cleared(cam):
	await wait_until(func(): return cam.session.state == NetSession.STATE_OFFLINE, PATIENCE_SECONDS)
	assert_eq([cam.playing, cam.visible, cam.session.get_views().size()], [false, false, 0])


func test_a_guest_sees_its_death_through_the_killers_eyes_while_the_match_runs_on():
	var server = _kill_cam().get_parent()
	server.serve()
	var cam = _kill_cam()
	var bystander = _kill_cam()
	var live = cam.get_parent()
	var started = Duel.record(cam.started)
	var finished = Duel.record(cam.finished)
	live.join(server.listening_address)
	bystander.get_parent().join(server.listening_address)
	await wait_until(func(): return live.get_client_stats().seconds > 4.0, PATIENCE_SECONDS)
	await _die(cam)
	var id = live.local_player_id
	var killer = cam.session.get_view(cam.killer_id)
	assert_eq([started, cam.visible, killer.visible], [[[live.get_players().back().id]], true, false])
	assert_ne(killer.get_world_3d(), live.local_view.get_world_3d())
	assert_almost_eq(cam.camera.global_position.distance_to(killer.eye_position), 0.0, 0.001)
	assert_eq([cam.session.get_view(id).alive, live.local_view.alive], [true, false])

	var before = {"tick": live.clock.tick, "snapshots": live.get_client_stats().snapshots}
	var bot = live.get_view(cam.killer_id)
	var seen = {"at": bot.position, "metres": 0.0, "last": []}
	var follow = func():
		if cam.playing:
			seen.metres += bot.position.distance_to(seen.at)
			seen.at = bot.position
			var victim = cam.session.get_view(id)
			seen.last = [victim.alive, cam.session.get_view(cam.killer_id).ammo, victim.ammo, bot.ammo]
		return not cam.playing
	await wait_until(follow, PATIENCE_SECONDS)
	assert_eq(seen.last, [false, 77, 200, 200], "only the clip has detail, and only the killer's")
	assert_gt(live.clock.tick - before.tick, 120)
	assert_gt(live.get_client_stats().snapshots - before.snapshots, 40)
	assert_gt(seen.metres, 3.0)
	await _until_cleared(cam)
	assert_eq([finished.size(), cam.played_count, bystander.played_count], [1, 1, 0])
	assert_eq(server.get_server_stats().kill_cams_sent, 1.0)


func test_a_clip_shows_each_piece_as_it_was_then():
	var yard = Duel.level().instantiate()
	for settings in [{"name": "Wall"}, {"name": "Force", "hide_when_disabled": false}]:
		var piece = Duel.add(yard, NetPiece.new(), settings.merged({"position": Vector3(20, 1, 20)}))
		Duel.add(piece, CollisionShape3D.new(), {"shape": BoxShape3D.new()})
	var game = Duel.game(Rules)
	game.levels.assign({"yard": Duel.pack(yard)})
	var cam = _kill_cam(game)
	var host = cam.get_parent()
	host.host_private()
	await wait_until(func(): return host.local_view != null and host.clock.tick > 200, PATIENCE_SECONDS)
	host.send_message("do", {"what": "demolish"})
	await wait_until(func(): return not host.level.get_node("Wall").visible, PATIENCE_SECONDS)
	await _die(cam)
	var copies = cam.session.level.get_children().filter(func(node): return node is NetPlatform)
	assert_eq(copies.map(func(copy): return copy.visible), [true, true])
	await wait_until(func(): return not copies[0].visible, PATIENCE_SECONDS)
	assert_eq(copies.map(func(copy): return [copy.is_enabled(), copy.visible]), [[false, false], [false, true]])


func test_a_host_skips_one_sees_another_and_leaves_in_the_middle_of_it():
	var cam = _kill_cam()
	var host = cam.get_parent()
	var finished = Duel.record(cam.finished)
	host.host_private()
	await _die(cam)
	assert_gt(cam.seconds_left, 2.0)
	cam.skip()
	await wait_process_frames(2)
	assert_eq([cam.playing, finished.size()], [false, 1])
	await _until_cleared(cam)
	await _die(cam)
	host.leave()
	await wait_process_frames(2)
	assert_eq([cam.playing, finished.size(), cam.played_count, cam.session.state], [false, 2, 2, 0])


func test_a_camera_given_to_the_clips_driver_shows_the_clip_with_its_own_lens():
	var cam = _kill_cam()
	var own = Duel.with(Camera3D.new(), {"fov": 33.0})
	cam.viewport.add_child(own)
	cam.session.driver.camera = own
	cam.get_parent().host_private()
	await _die(cam)
	var shown = cam.viewport.get_camera_3d()
	assert_eq([shown, shown.fov], [own, 33.0])
	assert_almost_eq(shown.global_position.distance_to(cam.session.get_view(cam.killer_id).eye_position), 0.0, 0.001)


func test_a_new_level_ends_the_clip_and_the_next_plays_in_it():
	var cam = _kill_cam()
	var host = cam.get_parent()
	host.host()
	await _die(cam)
	var first = cam.session.level.get_instance_id()
	var spawned = Duel.record(host.view_spawned)
	host.send_message("do", {"what": "move on"})
	await _until_cleared(cam)
	await wait_until(func(): return spawned.size() == 3, PATIENCE_SECONDS)
	await _die(cam)
	assert_ne(cam.session.level.get_instance_id(), first)


func test_the_demos_world_of_24_is_built_over_many_frames():
	var game = load("res://godot-project/arena/arena_game.tres").duplicate()
	game.rules_script = ArenaFilmedRules
	var cam = _kill_cam(game, 23)
	var frames = {}
	cam.session.view_spawned.connect(func(_view): frames[Engine.get_process_frames()] = true)
	cam.get_parent().host_private()
	await wait_until(func(): return cam.played_count == 2, PATIENCE_SECONDS)
	var meshes = cam.session.level.find_children("*", "MeshInstance3D", true, false)
	print("worst frame of building: %.2f ms; views came in %d frames" % [cam.worst_build_ms, frames.size()])
	assert_gte(cam.session.get_views().size(), 24)
	assert_gt(frames.size(), 2)
	assert_gt(meshes.filter(func(each): return each.mesh != null).size(), 3)
	assert_eq(cam.session.level.find_children("*", "CollisionObject3D", true, false).size(), 0)
