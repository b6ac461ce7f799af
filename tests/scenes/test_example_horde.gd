extends GutTest
## Plays the horde example: its rules in virtual time at 100 ms, and its main scene over loopback.

const FOLDER := "res://godot-project/examples/horde/"
const LAWN := Vector3(0, 0, -10)
const PATIENCE_SECONDS := 60.0

var game: NetTestMatch
var rules: HordeRules
var first: NetSession
var second: NetSession


func after_each() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func test_two_knights_beat_a_wave_and_a_late_joiner_sees_how_it_stands() -> void:
	_start()
	rules.start_round_clock(0.1)
	assert_true(game.run_until(func(): return second.match_fields.foes_left == 40, 2.0))
	var is_fought_down_to = func(left):
		_fight(first)
		_fight(second)
		return first.match_fields.foes_left <= left
	assert_true(game.run_until(is_fought_down_to.bind(20), 40.0))
	var late := game.add_player("Late")
	game.run(0.3)
	assert_eq([late.match_fields.wave, late.match_fields.phase], [1, HordeRules.Phase.FIGHT])
	assert_gt(late.level.get_node("Gate").position.y, 3.0)
	assert_false(_views(late, "imp").is_empty() and _views(late, "brute").is_empty())
	assert_true(game.run_until(is_fought_down_to.bind(0), 40.0))
	game.run(0.5)
	assert_eq([late.match_fields.phase, _views(late, "imp")], [HordeRules.Phase.REST, []])
	var colours := {}
	for player in late.get_players():
		colours[player.colour] = true
	assert_eq(colours.size(), 3)
	assert_true(game.run_until(func(): return late.match_fields.foes_left == 100, 7.0))


func test_running_jumping_rolling_and_swinging_over_stairs_need_no_correction() -> void:
	_start_in_peace()
	var corrections: int = first.get_client_stats().corrections
	for direction in [Vector2(0, 1), Vector2(0, -1)]:
		first.driver.direction = direction
		game.run(0.8)
		for action in ["alt_fire", "jump", "fire"]:
			_tap(first, action)
			game.run(0.5)
		first.driver.direction = Vector2.ZERO
		game.run(0.5)
		assert_almost_eq(first.local_view.position.y, 0.0 if direction.y > 0 else 1.5, 0.05)
	assert_eq(first.get_client_stats().corrections, corrections)


func test_a_swing_flings_a_brute_in_front_and_spares_one_behind() -> void:
	_start_in_peace()
	_put(first, LAWN)
	var brutes = [-2.2, 2.2].map(func(z): return rules.spawn("brute", Transform3D(Basis(), LAWN + Vector3(0, 0, z))))
	for brute in brutes:
		brute.get_node("Think").stop()
		brute.stop_walking()
	game.run(0.5)
	_tap(first, "fire")
	game.run(1.0)
	assert_eq(brutes.map(func(brute): return second.get_view(brute.entity_id).health), [7, 8])
	assert_lt(brutes[0].position.z, LAWN.z - 3.0)


func test_a_pots_coins_mend_and_crown_the_knight_who_takes_them() -> void:
	_start_in_peace()
	var pot := rules.get_level_node("Pot6") as NetEntity
	_knight(first).health = 50
	_put(first, pot.position + Vector3.BACK * 2.0)
	_tap(first, "fire")
	game.run(0.4)
	assert_eq(_views(second, "coin").size(), 12)
	_put(first, pot.position)
	game.run(2.0)
	assert_eq([second.get_player(first.local_player_id).coins, first.local_view.health], [12, 62])
	assert_eq([_views(second, "coin"), second.get_view(pot.entity_id).get_node("Pot").visible], [[], false])
	var above: Vector3 = _views(second, "crown")[0].position - second.get_view(first.local_player_id).position
	assert_almost_eq(above, Vector3.UP * 1.5, Vector3.ONE * 0.15)
	first.leave()
	game.run(2.0)
	assert_gt(_views(second, "crown")[0].position.y, 5.0)


func test_a_downed_knight_aims_the_beacon_until_a_friend_helps_it_up() -> void:
	_start_in_peace()
	var beacon := rules.get_level_node("Beacon") as NetEntity
	_put(first, LAWN)
	_knight(first).hurt(100, LAWN)
	game.run(1.0)
	assert_eq(first.driver.steered_id, beacon.entity_id)
	var shots: int = game.get_server_stats().shots
	_tap(first, "fire")
	_put(second, LAWN + Vector3.RIGHT)
	assert_eq(game.get_server_stats().shots, shots + 1)
	var seen := second.get_view(first.local_player_id)
	var shares := {}
	for frame in 20:
		game.run(1.0 / 60.0)
		shares[seen.rescue] = true
	assert_gt(shares.size(), 15, "The field is blended between snapshots, which come on every second frame.")
	game.run(2.0)
	assert_eq([first.local_view.health, first.driver.steered_id], [50, first.local_player_id])

	rules.spawn("imp", Transform3D(Basis(), Vector3(0, 1.5, 3))).set_walking_speed(0.0)
	assert_true(
		game.run_until(func(): return not _views(first, "coin").is_empty(), 8.0), "The AI has the beacon again."
	)


func test_foes_overrun_idle_knights_and_the_siege_starts_again() -> void:
	_start()
	rules.siege.wave = 2
	rules.start_round_clock(0.1)
	for session in [first, second]:
		_knight(session).health = 7
		_knight(session).player.coins = 3
	assert_true(game.run_until(func(): return first.match_fields.phase == HordeRules.Phase.LOST, 30.0))
	assert_gt(_views(first, "imp").size(), 100)
	assert_gt(first.match_fields.foes_left, 150)
	assert_false(first.level.get_node("Barricades").visible)
	rules.start_round_clock(0.1)
	assert_true(game.run_until(func(): return first.local_view and first.local_view.health == 100, 5.0))
	game.run(0.5)
	assert_eq([first.match_fields.wave, first.local_view.player.coins, _views(first, "imp")], [0, 0, []])
	assert_eq(first.driver.steered_id, first.local_player_id)
	assert_true(first.level.get_node("Barricades").visible)


func test_the_ground_is_drawn_where_it_is_solid_and_its_cliffs_keep_a_knight_in() -> void:
	_start_in_peace()
	var ground: MeshInstance3D = first.level.find_children("@*", "MeshInstance3D", false, false)[0]
	var faces := ground.mesh.get_faces()
	for index in range(0, faces.size(), 597):
		var middle := (faces[index] + faces[index + 1] + faces[index + 2]) / 3.0
		if middle.y > 2.0 and absf(middle.z + 22.0) > 3.0:
			assert_almost_eq(first.intersect_ray(middle + Vector3.UP, middle + Vector3.DOWN).position.y, middle.y, 0.01)
	_put(first, Vector3(0, 0, 26))
	first.driver.direction = Vector2(0, -1)
	for jump in 10:
		_tap(first, "jump")
		game.run(0.4)
	assert_between(first.local_view.position.z, 29.0, 35.0)


func test_a_host_and_a_guest_play_the_main_scene_and_the_recording_shows_the_wave() -> void:
	var folder := DirAccess.create_temp("horde")
	var host := _open("Host")
	var guest := _open("[b]Guest")
	var recorder := NetRecorder.new()
	recorder.file = folder.get_current_dir().path_join("siege.twr")
	host.session.add_child(recorder)
	host.get_node("%Priority").button_pressed = true
	assert_true(host.session.raise_priority)
	host.get_node("%Priority").button_pressed = false
	host.get_node("%Browser").get_node("%Host").pressed.emit()
	assert_true(await wait_until(func(): return host.session.local_view != null, PATIENCE_SECONDS))
	guest.session.join(host.session.listening_address)
	assert_true(await wait_until(func(): return _rows(guest) == ["Host", "[b]Guest"], PATIENCE_SECONDS))
	assert_eq([guest.get_node("%Loading").value, guest.get_node("%Hud").visible], [1.0, true])
	assert_true(await wait_until(func(): return _views(guest.session, "imp").size() > 30, PATIENCE_SECONDS))
	assert_string_contains(guest.get_node("%Hud").get_node("%Status").text, "foes left")
	assert_gt(guest.get_node("Camera").position.z, guest.session.local_view.position.z + 3.0)
	guest.session.leave()
	assert_true(await wait_until(func(): return _rows(host) == ["Host"] and _rows(guest).is_empty(), PATIENCE_SECONDS))
	assert_true(guest.get_node("%Menu").visible)
	host.session.leave()

	var replay := NetReplay.new()
	guest.session.add_child(replay)
	assert_eq(replay.open(recorder.file), OK)
	assert_eq(replay.get_markers()[0].label, "wave 1")
	replay.paused = true
	replay.seek(replay.get_markers()[0].seconds + 0.6)
	assert_true(await wait_until(func(): return _views(guest.session, "imp").size() > 10, PATIENCE_SECONDS))
	await wait_process_frames(2)
	assert_eq([guest.session.match_fields.wave, _rows(guest)], [1, ["Host", "[b]Guest"]])
	guest.session.leave()


func _start() -> void:
	seed(1)
	game = add_child_autofree(NetTestMatch.new())
	game.game = load(FOLDER + "horde_game.tres")
	game.lag_ms = 100
	first = game.add_player("First")
	second = game.add_player("Second")
	rules = game.rules


func _start_in_peace() -> void:
	_start()
	rules.stop_round_clock()
	game.run(0.5)


## Swings at the nearest foe, and goes to meet it once it is on this side of the wall.
func _fight(session: NetSession) -> void:
	var place := session.local_view.position
	var foes := _views(session, "imp") + _views(session, "brute")
	foes.sort_custom(func(a, b): return a.position.distance_to(place) < b.position.distance_to(place))
	var way: Vector3 = foes[0].position - place if foes else Vector3.FORWARD * 99.0
	session.driver.yaw = atan2(-way.x, -way.z)
	session.driver.direction = Vector2(0, 1) if way.length() > 2.5 and way.length() < 6.0 else Vector2.ZERO
	session.driver.set_button("fire", way.length() < 3.0)


func _views(session: NetSession, type_name: String) -> Array:
	return Array(session.get_views()).filter(func(view): return view.type_name == type_name)


func _knight(session: NetSession) -> HordeKnight:
	return rules.get_entity(session.local_player_id)


func _put(session: NetSession, place: Vector3) -> void:
	_knight(session).teleport(Transform3D(Basis.IDENTITY, place))
	game.run(0.5)


func _tap(session: NetSession, action: String) -> void:
	session.driver.set_button(action, true)
	session.driver.set_button(action, false)


func _open(player_name: String) -> Node:
	var main: Node = load(FOLDER + "main.tscn").instantiate()
	var session: NetSession = main.get_node("Session")
	session.bind_address = "127.0.0.1"
	session.port = 0
	session.player_name = player_name
	# The browser would otherwise search the usual ports, where a real game may be running.
	main.get_node("%Browser").hide()
	return add_child_autofree(main)


func _rows(main: Node) -> Array:
	return main.get_node("%Hud").get_node("%Knights").get_children().map(func(row): return row.get_node("%Name").text)
