extends GutTest
## The demo as a headless process on this machine's loopback: its output, its exit code and its report.

const Processes = preload("fixtures/processes.gd")

var _processes


func before_each():
	_processes = Processes.new(self)


func after_each():
	_processes.end()


func _write_map():
	var ground = MeshInstance3D.new()
	ground.mesh = BoxMesh.new()
	ground.mesh.size = Vector3(30, 1, 30)
	var root = autofree(Node3D.new())
	root.add_child(ground)
	var document = GLTFDocument.new()
	var state = GLTFState.new()
	document.append_from_scene(root, state)
	var path = _processes.path("slab.glb")
	document.write_to_filesystem(state, path)
	return path


func test_a_host_reports_both_sides():
	var host = _processes.launch_demo(["--host", "--bots", "3", "--autopilot", "roam", "--seconds", "2"])
	assert_eq(await _processes.exit_code(host), 0)
	assert_eq(host.err, "")
	var report = _processes.report_of(host)
	assert_between(report.server.ticks, 100, 240)
	assert_eq([report.server.bots, report.server.players_peak, report.client.characters_seen], [3.0, 1.0, 4.0])
	assert_eq([report.client.entity_ids, report.client.disconnect_reason], [[1.0], ""])
	assert_gt(report.client.metres_moved, 3.0)
	for key in ["late_ticks", "tick_ms_mean", "tick_ms_p99", "kills", "metres_moved"]:
		assert_has(report.server, key)
	for key in ["snapshots_per_s", "rtt_ms", "corrections", "snaps", "max_prediction_error_m", "shots_capped"]:
		assert_has(report.client, key)


func test_a_map_is_played_by_a_client_that_has_it_and_named_to_one_that_lacks_it():
	var map = _write_map()
	var server = _processes.launch_demo(
		["--server", "--map", map, "--spawn", "0,1,0", "--bots", "2", "--bot-mode", "roam"]
	)
	var address = await _processes.address_of(server)
	var client = _processes.launch_demo(["--join", address, "--map", map, "--seconds", "1"])
	assert_eq(await _processes.exit_code(client), 0, client.err)
	assert_eq(_processes.report_of(client).keys(), ["client"])
	assert_eq(_processes.report_of(client).client.characters_seen, 3.0)
	var stranger = _processes.launch_demo(["--join", address])
	await _processes.assert_fails_in_one_line(stranger, "slab")
	assert_string_contains(_processes.report_of(stranger).client.disconnect_reason, "slab")


func test_a_swarm_fills_a_server_and_one_too_many_fails():
	var server = _processes.launch_demo(["--server", "--max-players", "5", "--tick-rate", "30"])
	var address = await _processes.address_of(server)
	var swarm = _processes.launch_demo(["--join", address, "--swarm", "5", "--seconds", "1"])
	assert_eq(await _processes.exit_code(swarm), 0, swarm.err)
	var client = _processes.report_of(swarm).client
	assert_eq([client.swarm_clients, client.disconnect_reason], [5.0, ""])
	assert_between(client.snapshots_per_s, 1.0, 45.0)
	await _processes.assert_fails_in_one_line(_processes.launch_demo(["--join", address, "--swarm", "6"]), "full")
	await _processes.assert_fails_in_one_line(_processes.launch_demo(["--server", "--swarm", "6"]), "--join")


func test_a_spawn_with_no_floor_and_a_damaged_map_fail_in_one_line():
	var map = _write_map()
	await _processes.assert_fails_in_one_line(
		_processes.launch_demo(["--server", "--map", map, "--spawn", "40,1,0"]), "no floor"
	)
	FileAccess.open(map, FileAccess.READ_WRITE).resize(300)
	await _processes.assert_fails_in_one_line(
		_processes.launch_demo(["--server", "--map", map, "--spawn", "0,1,0"]), "damaged"
	)


func test_a_bad_flag_and_a_taken_port_fail_in_one_line():
	await _processes.assert_fails_in_one_line(_processes.launch_demo(["--bots", "many"]), "--bots")
	var port = (await _processes.address_of(_processes.launch_demo(["--server"]))).get_slice(":", 1)
	await _processes.assert_fails_in_one_line(_processes.launch_demo(["--server", "--port", port]), port)


func test_sigterm_ends_an_empty_server_cleanly_with_a_report():
	var server = _processes.launch_demo(["--server"])
	await _processes.address_of(server)
	_processes.send_signal(server, "TERM")
	assert_eq(await _processes.exit_code(server), 0)
	assert_eq([server.err, _processes.report_of(server).keys()], ["", ["server"]])


func test_a_client_fails_when_its_server_goes():
	var server = _processes.launch_demo(["--server", "--seconds", "6"])
	var client = _processes.launch_demo(["--join", await _processes.address_of(server)])
	await _processes.assert_fails_in_one_line(client, "server")
	assert_gt(_processes.report_of(client).client.snapshots, 0)


func test_a_dedicated_server_sends_its_greeting_over_rpc():
	var address = await _processes.address_of(_processes.launch_demo(["--server", "--name", "Kiln"]))
	# The call finds its node by its path from the API's root, so this one need not be in the demo's main scene.
	var greeting = ArenaGreeting.new()
	greeting.session = add_child_autofree(NetSession.new())
	greeting.session.game = load("res://godot-project/arena/arena_game.tres")
	greeting.session.bind_address = "127.0.0.1"
	var lines = []
	greeting.received.connect(lines.append)
	add_child_autofree(greeting)
	greeting.session.join(address)
	await wait_until(func(): return not lines.is_empty(), 10.0)
	assert_eq(lines, ["Welcome to Kiln."])
