extends GutTest
## Records a hosted match in real time, and plays it into a session.

const Duel = preload("fixtures/duel/duel.gd")
const Rules = preload("fixtures/replay/filmed_rules.gd")
const PATIENCE_SECONDS = 30.0

var _temporary
var _folder
var _story


func before_all():
	_temporary = DirAccess.create_temp("replays")
	_folder = _temporary.get_current_dir()


func after_all():
	_temporary = null


func _host(settings):
	var host = Duel.session(self, Duel.game(Rules), {"player_name": "Ann", "rules_settings": {"bots": 1}})
	host.add_child(Duel.with(NetRecorder.new(), settings))
	return host


func _recorder_of(session):
	return session.find_children("*", "NetRecorder", false, false).back()


func _run_for(session, ticks):
	var until = session.get_server_stats().get("ticks", 0) + ticks
	await wait_until(func(): return session.get_server_stats().ticks >= until, PATIENCE_SECONDS)


## Records once: the host shoots a guest, says something, walks, and stands still. Returns the file, and where.
func _recorded():
	if _story == null:
		var host = _host({"folder": _folder.path_join("automatic")})
		host.rules_settings = {}
		host.host()
		await wait_until(func(): return host.local_view != null, PATIENCE_SECONDS)
		var guest = Duel.session(self, host.game, {"player_name": "Bob"})
		guest.join(host.listening_address)
		await wait_until(func(): return host.get_view(2) != null and guest.local_view != null, PATIENCE_SECONDS)
		await _run_for(host, 70)
		host.driver.look_toward(host.get_view(2).position + Vector3.UP)
		Duel.tap(host, "fire")
		host.send_message("say", {"text": "got you"})
		await wait_until(func(): return host.get_view(2).health == 75, PATIENCE_SECONDS)
		host.driver.direction = Vector2.LEFT
		await wait_until(func(): return host.local_view.position.x < -1.0, PATIENCE_SECONDS)
		host.driver.direction = Vector2.ZERO
		await _run_for(host, 90)
		var end = guest.get_view(1).position
		host.leave()
		_story = {"path": _recorder_of(host).current_file, "end": end}
	return _story


func _player():
	var replay = NetReplay.new()
	Duel.session(self, Duel.game(Rules)).add_child(replay)
	return replay


func _until_shown(replay):
	await wait_until(func(): return not replay.get_parent().get_views().is_empty(), PATIENCE_SECONDS)
	await wait_process_frames(2)


func _copy(path, file_name, change):
	var copy = _folder.path_join(file_name)
	FileAccess.open(copy, FileAccess.WRITE).store_buffer(change.call(FileAccess.get_file_as_bytes(path)))
	return copy


func test_a_server_records_by_default():
	var server = Duel.session(self)
	server.serve()
	await wait_until(func(): return server.get_server_stats().get("recorded_bytes", 0) > 0, PATIENCE_SECONDS)
	var path = _recorder_of(server).current_file
	server.leave()
	assert_has(NetReplay.list().map(func(each): return each.path), path)
	assert_eq(path.get_base_dir(), ProjectSettings.globalize_path("user://replays"))
	DirAccess.remove_absolute(path)


func test_a_recording_plays_through_the_sessions_own_signals():
	var story = await _recorded()
	var listed = NetReplay.list(story.path.get_base_dir())
	assert_eq([listed.size(), listed[0].game, listed[0].level, listed[0].problem], [1, "Duel", "yard", ""])
	var replay = _player()
	var session = replay.get_parent()
	var shots = Duel.record(session.shot_fired)
	var said = Duel.record(session.message_received)
	var ends = Duel.record(replay.finished)
	replay.speed = 8.0
	assert_eq(replay.open(story.path), OK)
	await wait_until(func(): return not ends.is_empty(), PATIENCE_SECONDS)
	assert_eq([replay.position, replay.problem, session.state], [listed[0].seconds, "", NetSession.STATE_PLAYING])
	assert_eq(session.get_players().map(func(player): return player.name), ["Ann", "Bob"])
	assert_eq(shots.map(func(shot): return [shot[0].weapon, shot[0].target_id]), [[&"rifle", 2]])
	assert_eq(said, [[&"say", {"text": "got you"}, 1]])
	assert_eq([session.get_view(1).position, session.get_view(2).health, session.local_view], [story.end, 75, null])
	assert_eq(session.send_message("say", {"text": "anyone?"}), ERR_BUSY)
	session.leave()
	assert_eq([replay.is_open, replay.position, ends.size()], [false, replay.length, 1])


func test_it_seeks_steps_pauses_and_looks_through_a_players_eyes():
	var replay = _player()
	var session = replay.get_parent()
	session.driver.camera = add_child_autofree(Camera3D.new())
	replay.paused = true
	replay.open((await _recorded()).path)
	var hit = replay.get_markers()[0]
	assert_eq([hit.label, hit.player_id], ["hit", 1])
	replay.position = hit.seconds
	await _until_shown(replay)
	var victim = session.get_view(2)
	var tick = session.clock.tick
	assert_eq([victim.health, session.get_view(1).ammo, replay.position], [75, 200, hit.seconds])
	replay.step(-1)
	await wait_process_frames(2)
	assert_eq([session.get_view(2), victim.health, session.clock.tick], [victim, 100, tick - 1])
	var shots = Duel.record(session.shot_fired)
	replay.watched_player_id = 1
	replay.step()
	await wait_process_frames(2)
	assert_eq([victim.health, shots.size(), session.get_view(1).ammo, session.watched_player_id], [75, 1, 199, 1])
	assert_almost_eq(session.driver.camera.position.distance_to(session.get_view(1).eye_position), 0.0, 0.001)
	for wild in [NAN, -INF, INF]:
		replay.seek(wild)
		await wait_process_frames(2)
		assert_eq(replay.position, replay.length if wild == INF else 0.0)


func test_a_cut_file_plays_and_says_so_and_a_newer_one_is_refused():
	var story = await _recorded()
	var replay = _player()
	var whole = NetReplay.list(story.path.get_base_dir())[0].seconds
	var found = Duel.record(replay.problem_found)
	assert_eq(replay.open(_copy(story.path, "cut.replay", func(bytes): return bytes.slice(0, -200))), OK)
	await _until_shown(replay)
	assert_string_contains(replay.problem, 'The file "cut.replay" is cut short. It plays for')
	assert_eq(found.size(), 1)
	assert_between(replay.length, 0.9, whole - 0.01)
	var newer = func(bytes): return bytes.slice(0, 8) + PackedByteArray([9]) + bytes.slice(9)
	assert_eq(replay.open(_copy(story.path, "newer.replay", newer)), ERR_FILE_CORRUPT)
	assert_string_contains(replay.problem, "is in version 9 of the format")
	assert_eq(replay.open(_folder.path_join("missing.replay")), ERR_FILE_CANT_OPEN)
	assert_true(replay.is_open)


func test_a_handler_may_seek_leave_or_free_the_player():
	var path = (await _recorded()).path
	for act in ["seek", "leave", "free"]:
		var replay = _player()
		var session = replay.get_parent()
		var acts = {"seek": replay.seek.bind(99.0), "leave": session.leave, "free": replay.queue_free}
		var spawned = Duel.record(session.view_spawned)
		session.view_spawned.connect(acts[act].unbind(1), CONNECT_ONE_SHOT)
		replay.open(path)
		await wait_until(func(): return not spawned.is_empty(), PATIENCE_SECONDS)
		await wait_process_frames(3)
		assert_eq(session.state, NetSession.STATE_OFFLINE if act == "leave" else NetSession.STATE_PLAYING)


func test_a_file_that_cannot_be_made_keeps_the_server_from_starting():
	var host = _host({"file": _folder.path_join("no/such/folder.replay")})
	assert_eq(host.host(), FAILED)
	assert_string_contains(host.disconnect_reason, "Cannot record to")
	_recorder_of(host).enabled = false
	assert_eq(host.host(), OK)


func test_a_disk_that_takes_nothing_is_a_warning_and_the_match_goes_on():
	var blocked = _folder.path_join("blocked")
	FileAccess.open(blocked, FileAccess.WRITE).store_8(0)
	for settings in [{"folder": blocked}] + ([{"file": "/dev/full"}] if OS.get_name() == "Linux" else []):
		print("expect-error: The match goes on")
		var host = _host(settings)
		var failures = Duel.record(_recorder_of(host).failed)
		assert_eq(host.host(), OK)
		await wait_until(func(): return not failures.is_empty(), PATIENCE_SECONDS)
		await _run_for(host, 30)
		assert_eq([failures.size(), host.state], [1, NetSession.STATE_PLAYING])
		assert_string_contains(failures[0][0], settings.values()[0])
		host.leave()
