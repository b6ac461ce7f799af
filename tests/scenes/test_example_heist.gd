extends GutTest
## Plays the heist example: its rules in virtual time, and its main scene over loopback.

const FOLDER := "res://godot-project/examples/heist/"
const TERMINAL := Vector3(12, 0, -8)
const VAN := Vector3(-9, 0, 17)
const FAR_CORNER := Vector3(13, 0, 19)

var game: NetTestMatch
var first: NetSession
var second: NetSession
var _branches: Array[NodePath] = []


func after_each() -> void:
	for branch in _branches:
		get_tree().set_multiplayer(null, branch)
	_branches.clear()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func test_guards_stroll_round_their_markers_and_spare_each_other() -> void:
	_start()
	var guard := _all("guard")[0]
	var shots: int = game.get_server_stats().shots
	_all("guard")[1].teleport(guard.transform.translated(Vector3(2, 0, 2)))
	first.leave()
	second.leave()
	for stop: Transform3D in game.rules.get_markers("west").slice(1):
		assert_true(game.run_until(func(): return guard.position.distance_to(stop.origin) < 1.2, 12.0))
		assert_between(guard.velocity.length(), 1.0, 2.5)
	assert_eq(game.get_server_stats().shots, shots)


func test_a_far_guard_is_withheld_but_a_far_thief_is_not() -> void:
	_start()
	var guard := _all("guard")[2]
	_put(first, FAR_CORNER)
	_put(second, Vector3(13, 0, -9))
	assert_false(first.get_view(guard.entity_id).relevant)
	assert_true(first.get_view(second.local_player_id).relevant)
	_put(second, guard.position + Vector3(0, 0, 7))
	assert_true(second.get_view(guard.entity_id).relevant)


func test_the_terminal_reveals_the_gem_to_its_reader_who_can_then_steal_it() -> void:
	_start()
	_disarm()
	var gem: NetEntity = game.rules.gem
	_put(first, gem.position + Vector3.BACK)
	assert_eq(first.local_view.task, HeistRules.Task.TERMINAL)
	_put(first, TERMINAL)
	assert_true(first.get_view(gem.entity_id).relevant)
	assert_false(second.get_view(gem.entity_id).relevant)
	assert_false(second.level.get_node("Cases").visible)
	_put(first, gem.position + Vector3.BACK)
	assert_eq(first.local_view.task, HeistRules.Task.VAN)
	_put(first, VAN)
	assert_eq(second.local_view.gems, 1)
	assert_true(second.level.get_node("Cases").visible)
	assert_false(first.get_view(gem.entity_id).relevant)


func test_a_thief_runs_through_another_and_the_gem_leans_back() -> void:
	_start()
	_disarm()
	_put(first, TERMINAL)
	_put(first, game.rules.gem.position + Vector3.BACK)
	_put(first, FAR_CORNER)
	_put(second, FAR_CORNER + Vector3.LEFT)
	first.driver.yaw = 0.0
	first.driver.direction = Vector2.LEFT
	game.run(0.6)
	assert_lt(first.local_view.position.x, FAR_CORNER.x - 2.0)
	assert_almost_eq(first.local_view.position.z, FAR_CORNER.z, 0.01)
	assert_gt(first.get_view(game.rules.gem.entity_id).basis.y.x, 0.3)


func test_the_gem_goes_back_when_its_carrier_leaves() -> void:
	_start()
	_disarm()
	_put(first, TERMINAL)
	_put(first, game.rules.gem.position + Vector3.BACK)
	_put(first, FAR_CORNER)
	assert_gt(game.rules.gem.position.z, 0.0)
	first.leave()
	assert_true(game.run_until(func(): return game.rules.gem.position.z < -15.0, 2.0))


func test_a_caught_thief_loses_the_beacon_until_released() -> void:
	_start()
	second.send_message("beacon", {})
	game.run(0.5)
	var beacon := first.get_view(_all("beacon")[0].entity_id)
	assert_true(beacon.relevant)
	_put(first, _all("guard")[2].position + Vector3.RIGHT * 3.0)
	assert_true(game.run_until(func(): return first.local_view.task == HeistRules.Task.CUSTODY, 5.0))
	game.run(0.5)
	assert_false(beacon.relevant)
	assert_true(game.run_until(func(): return beacon.relevant and first.local_view.alive, 4.0))


func test_a_blink_goes_the_chosen_distance_and_is_not_spent_on_a_wall() -> void:
	_start()
	assert_true(game.game.check_abilities)
	_put(first, Vector3(10, 0, 13))
	_blink()
	assert_eq(first.local_view.blink_cooldown, 0.0)
	_put(first, Vector3(10, 0, 19))
	var corrections: int = first.get_client_stats().corrections
	first.driver.set_command_field("reach", 3.0)
	_blink()
	assert_almost_eq(game.rules.get_entity(first.local_player_id).position.z, 16.0, 0.05)
	assert_gt(first.local_view.blink_cooldown, 0.0)
	assert_eq(first.get_client_stats().corrections, corrections)


func test_a_thief_scouts_as_a_mouse_and_comes_back() -> void:
	_start()
	_disarm()
	_put(first, FAR_CORNER)
	first.send_message("scout", {})
	game.run(1.0)
	var mouse := first.get_view(first.driver.steered_id)
	var stood := first.local_view.position
	assert_eq([mouse.type_name, mouse.predictive, first.local_view.predictive], [&"mouse", true, false])
	first.driver.direction = Vector2(0, 1)
	game.run(0.5)
	first.driver.direction = Vector2.ZERO
	game.run(0.5)
	assert_gt(mouse.position.distance_to(stood), 2.0)
	assert_almost_eq(first.driver.eye_transform.origin.distance_to(mouse.position), 0.3, 0.01)
	assert_lt(first.local_view.position.distance_to(stood), 0.5)
	first.send_message("scout", {})
	game.run(1.0)
	assert_eq([first.driver.steered_id, first.local_view.predictive, _all("mouse")], [first.local_player_id, true, []])
	first.send_message("scout", {})
	game.run(1.0)
	first.leave()
	game.run(1.0)
	assert_eq(_all("mouse"), [])


func test_a_camera_sweeps_onto_a_thief_and_the_guards_run() -> void:
	_start()
	_disarm()
	var camera := first.get_view(_all("camera")[0].entity_id)
	_put(first, Vector3(-1, 0, -6))
	assert_false(camera.alarmed)
	assert_true(game.run_until(func(): return camera.alarmed, 10.0))
	assert_gt(absf(camera.pan), 0.3)
	assert_true(game.run_until(func(): return _all("guard")[2].velocity.length() > 4.0, 2.0))


func test_a_pillar_hides_a_thief_from_a_camera() -> void:
	_start()
	_disarm()
	var camera := _all("camera")[0]
	_put(first, Vector3(-5.2, 0, -3.95))
	assert_false(game.run_until(func(): return camera.alarmed, 10.0))


func test_a_host_and_a_guest_share_a_crew_list_and_routes() -> void:
	var host := _open("Host")
	var guest := _open("[b]Guest")
	host.get_node("%Priority").button_pressed = true
	assert_true(host.session.raise_priority)
	host.get_node("%Priority").button_pressed = false
	host.get_node("Controls").reach = 2.0
	host.get_node("%Browser").get_node("%Host").pressed.emit()
	assert_true(await wait_until(func(): return host.session.local_view != null, 20.0))
	var start: Vector3 = host.session.local_view.position
	host.session.driver.set_button("alt_fire", true)
	assert_true(await wait_until(func(): return absf(start.z - host.session.local_view.position.z - 2.0) < 0.05, 20.0))
	guest.session.join(host.session.listening_address)
	assert_true(await wait_until(func(): return _crew(guest).size() == 2 and guest.session.local_view != null, 20.0))
	assert_eq(_crew(guest), ["Host", "[b]Guest"])
	assert_true(guest.get_node("%Hud").visible)

	var route := PackedVector3Array([Vector3(-3.25, 0, 14), Vector3(2, 0, -7.5)])
	var has_arrived := func():
		guest.get_node("Routes").share(route)
		return host.get_node("Routes").get_dots() == route
	assert_true(await wait_until(has_arrived, 20.0))

	var wheel := InputEventMouseButton.new()
	wheel.button_index = MOUSE_BUTTON_WHEEL_UP
	wheel.pressed = true
	guest.get_node("Controls")._unhandled_input(wheel)
	await wait_process_frames(2)
	assert_string_contains(guest.get_node("%Kit").text, "Blink 6 m")
	assert_not_null(RegEx.create_from_string("^Tick [1-9].*: [1-9]\\d* bits$").search(guest.get_node("%Status").text))
	assert_gt(guest.get_node("Camera").position.z, guest.session.local_view.position.z + 1.0)

	guest.session.leave()
	assert_true(await wait_until(func(): return _crew(host) == ["Host"] and _crew(guest).is_empty(), 20.0))
	assert_true(host.get_node("Routes").get_dots().is_empty())
	assert_false(guest.get_node("%Hud").visible)
	host.session.leave()
	assert_true(await wait_until(func(): return _crew(host).is_empty(), 20.0))


func _start() -> void:
	game = add_child_autofree(NetTestMatch.new())
	game.game = load(FOLDER + "heist_game.tres")
	game.lag_ms = 60
	first = game.add_player("First")
	second = game.add_player("Second")


## An idle guard still follows goals, so this keeps only the tasers out of a test of something else.
func _disarm() -> void:
	for guard in _all("guard"):
		game.rules.hand_to_ai(guard.player, NetRules.BOT_IDLE)


func _all(type_name: String) -> Array[NetEntity]:
	return game.rules.get_entities().filter(func(entity): return entity.type_name == type_name)


func _put(thief: NetSession, place: Vector3) -> void:
	game.rules.get_entity(thief.local_player_id).teleport(Transform3D(Basis.IDENTITY, place))
	game.run(0.5)


func _blink() -> void:
	first.driver.set_button("alt_fire", true)
	first.driver.set_button("alt_fire", false)
	game.run(0.5)


func _open(player_name: String) -> Node:
	var branch: Node = add_child_autofree(Node.new())
	_branches.append(branch.get_path())
	get_tree().set_multiplayer(SceneMultiplayer.new(), branch.get_path())
	var main: Node = load(FOLDER + "main.tscn").instantiate()
	var session: NetSession = main.get_node("Session")
	session.bind_address = "127.0.0.1"
	session.port = 0
	session.player_name = player_name
	# The browser would otherwise search the usual ports, where a real game may be running.
	main.get_node("%Browser").hide()
	branch.add_child(main)
	return main


func _crew(main: Node) -> Array:
	return main.get_node("%Crew").get_children().map(func(line): return line.text)
