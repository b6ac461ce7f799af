extends GutTest
## The demo as a headless process on this machine's loopback: its output, its exit code and its report.

const PATIENCE_SECONDS = 30.0
const LISTENING = "listening on "

var _folder
var _runs = []


func before_each():
	_folder = DirAccess.create_temp("arena")


func after_each():
	for run in _runs:
		if OS.is_process_running(run.pid):
			OS.kill(run.pid)
	_runs.clear()
	_folder = null


func _launch(flags):
	var report = _folder.get_current_dir().path_join("%d.json" % _runs.size())
	var engine = ["--headless", "--no-header", "--path", ProjectSettings.globalize_path("res://"), "--"]
	var common = ["--bind", "127.0.0.1", "--port", "0", "--seconds", "40", "--report", report]
	var run = OS.execute_with_pipe(OS.get_executable_path(), engine + common + flags, false)
	run.merge({"report": report, "out": "", "err": ""})
	_runs.append(run)
	return run


func _read(run):
	run.out += run.stdio.get_buffer(4096).get_string_from_utf8()
	run.err += run.stderr.get_buffer(4096).get_string_from_utf8()
	return run.out


func _address_of(run):
	await wait_until(func(): return LISTENING in _read(run), PATIENCE_SECONDS)
	return run.out.get_slice(LISTENING, 1).get_slice("\n", 0).strip_edges()


func _exit_code(run):
	await wait_until(func(): return not OS.is_process_running(run.pid), PATIENCE_SECONDS)
	_read(run)
	return OS.get_process_exit_code(run.pid)


func _report(run):
	return JSON.parse_string(FileAccess.get_file_as_string(run.report))


func _assert_fails(run, cause):
	assert_gt(await _exit_code(run), 0)
	assert_string_contains(run.err, cause)
	assert_eq(run.err.count("\n"), 1, run.err)


func _write_map():
	var ground = MeshInstance3D.new()
	ground.mesh = BoxMesh.new()
	ground.mesh.size = Vector3(30, 1, 30)
	var root = autofree(Node3D.new())
	root.add_child(ground)
	var document = GLTFDocument.new()
	var state = GLTFState.new()
	document.append_from_scene(root, state)
	var path = _folder.get_current_dir().path_join("slab.glb")
	document.write_to_filesystem(state, path)
	return path


func test_a_host_reports_both_sides():
	var host = _launch(["--host", "--bots", "3", "--autopilot", "roam", "--seconds", "2"])
	assert_eq(await _exit_code(host), 0)
	assert_eq(host.err, "")
	var report = _report(host)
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
	var server = _launch(["--server", "--map", map, "--spawn", "0,1,0", "--bots", "2", "--bot-mode", "roam"])
	var address = await _address_of(server)
	var client = _launch(["--join", address, "--map", map, "--seconds", "1"])
	assert_eq(await _exit_code(client), 0, client.err)
	assert_eq(_report(client).keys(), ["client"])
	assert_eq(_report(client).client.characters_seen, 3.0)
	var stranger = _launch(["--join", address])
	await _assert_fails(stranger, "slab")
	assert_string_contains(_report(stranger).client.disconnect_reason, "slab")


func test_a_swarm_fills_a_server_and_one_too_many_fails():
	var server = _launch(["--server", "--max-players", "5", "--tick-rate", "30"])
	var address = await _address_of(server)
	var swarm = _launch(["--join", address, "--swarm", "5", "--seconds", "1"])
	assert_eq(await _exit_code(swarm), 0, swarm.err)
	var client = _report(swarm).client
	assert_eq([client.swarm_clients, client.disconnect_reason], [5.0, ""])
	assert_between(client.snapshots_per_s, 1.0, 45.0)
	await _assert_fails(_launch(["--join", address, "--swarm", "6"]), "full")
	await _assert_fails(_launch(["--server", "--swarm", "6"]), "--join")


func test_a_spawn_with_no_floor_and_a_damaged_map_fail_in_one_line():
	var map = _write_map()
	await _assert_fails(_launch(["--server", "--map", map, "--spawn", "40,1,0"]), "no floor")
	FileAccess.open(map, FileAccess.READ_WRITE).resize(300)
	await _assert_fails(_launch(["--server", "--map", map, "--spawn", "0,1,0"]), "damaged")


func test_a_bad_flag_and_a_taken_port_fail_in_one_line():
	await _assert_fails(_launch(["--bots", "many"]), "--bots")
	var port = (await _address_of(_launch(["--server"]))).get_slice(":", 1)
	await _assert_fails(_launch(["--server", "--port", port]), port)


func test_sigterm_ends_an_empty_server_cleanly_with_a_report():
	var server = _launch(["--server"])
	await _address_of(server)
	OS.execute("sh", ["-c", "kill -TERM %d" % server.pid])
	assert_eq(await _exit_code(server), 0)
	assert_eq([server.err, _report(server).keys()], ["", ["server"]])


func test_a_client_fails_when_its_server_goes():
	var server = _launch(["--server", "--seconds", "6"])
	var client = _launch(["--join", await _address_of(server)])
	await _assert_fails(client, "server")
	assert_gt(_report(client).client.snapshots, 0)


func test_a_dedicated_server_sends_its_greeting_over_rpc():
	var address = await _address_of(_launch(["--server", "--name", "Kiln"]))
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
