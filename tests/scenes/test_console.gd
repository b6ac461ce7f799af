extends GutTest
## An operator's commands on a dedicated server's standard input.

const Duel = preload("fixtures/duel/duel.gd")
const Processes = preload("fixtures/processes.gd")
const SERVER = "res://tests/scenes/fixtures/dedicated/server.gd"
const PATIENCE_SECONDS = Processes.PATIENCE_SECONDS

var _processes


func before_each():
	_processes = Processes.new(self)


func after_each():
	_processes.end()


func _serve(redirection = ""):
	var run = _processes.launch(
		["--server", "--record", "off", "--drain-seconds", "0", "--ban-file", _processes.path("bans.json")],
		SERVER,
		redirection
	)
	await _processes.until_printed(run, " key=")
	run.address = run.out.get_slice("address=", 1).get_slice(" ", 0)
	return run


## Types a line, and gives what follows the text that it should print.
func _type(run, line, answer):
	_processes.read(run)
	run.out = ""
	run.stdio.store_line(line)
	return await _processes.until_printed(run, answer)


func _join(run, player_name):
	var guest = Duel.session(self, null, {"player_name": player_name})
	guest.join(run.address)
	await wait_until(func(): return guest.local_view or guest.state == NetSession.STATE_OFFLINE, PATIENCE_SECONDS)
	return guest


func _reason_of(guest):
	await wait_until(func(): return guest.state == NetSession.STATE_OFFLINE, PATIENCE_SECONDS)
	return guest.disconnect_reason


func test_status_level_and_kick():
	var run = await _serve()
	var guest = await _join(run, "Big Zoë")
	assert_string_contains(await _type(run, " STATUS\r", 'player id=2 name="Big Zoë" '), 'from="127.0.0.1" ping_ms=')
	assert_string_contains(run.out, 'status level="yard" players=1 seats=24 bots=0')
	assert_string_contains(await _type(run, "level moon", "there is no level"), '"yard"')
	await _type(run, "level field", 'level name="field"')
	await _type(run, "kick big zoë Don't camp.", "kick id=2")
	assert_eq(await _reason_of(guest), "Don't camp.")
	await _type(run, "kick 2", "there is no player")


func test_ban_and_unban():
	var run = await _serve()
	var guest = await _join(run, "Mallory")
	await _type(run, "ban Mallory 30 cheating", "is not a time")
	assert_eq(
		await _type(run, "ban Mallory 30m Cheating.", "ban id=2 "), 'name="Mallory" from="127.0.0.1" seconds=1800'
	)
	assert_eq(await _reason_of(guest), "Cheating.")
	assert_string_contains(await _reason_of(await _join(run, "Mallory")), "banned")
	await _type(run, "bans", 'banned name="Mallory" from="127.0.0.1" seconds=1')
	await _type(run, "unban 127.0.0.2", "is not banned")
	await _type(run, "unban 127.0.0.1", 'unban from="127.0.0.1"')
	assert_eq((await _join(run, "Mallory")).state, NetSession.STATE_PLAYING)


func test_bad_lines_do_no_harm():
	var run = await _serve()
	await _type(run, "status".repeat(5000), "at most 4096 bytes")
	run.stdio.store_buffer([0xeb, 0x20])
	await _type(run, "status", "must be UTF-8")
	await _type(run, "dance", 'there is no command "dance"')
	assert_eq(run.err, "")


func test_a_closed_empty_or_endless_input_does_no_harm():
	for redirection in ["<&-", "</dev/null", "</dev/zero"]:
		var run = await _serve(redirection)
		assert_eq((await _join(run, "Guest")).state, NetSession.STATE_PLAYING, redirection)
		_processes.send_signal(run, "TERM")
		assert_eq(await _processes.exit_code(run), 0, redirection)
		assert_false("console" in run.out, run.out)


func test_the_demo_has_a_command_of_its_own_and_hears_of_each_round():
	var run = _processes.launch_demo(["--server", "--bots", "1", "--round-seconds", "1"])
	assert_eq(await _processes.until_printed(run, "round on foundry: "), "a draw")
	await _type(run, "help", "bots COUNT")
	assert_string_contains(run.out, "console kick PLAYER")
	await _type(run, "bots many", "give a count")
	await _type(run, "bots 3", "there are 3 bots")
	await _type(run, "bots 2", "there are 2 bots")
	await _type(run, "status", "bots=2")
	assert_eq(run.err, "")


func test_a_script_adds_and_runs_commands():
	var server = Duel.session(self)
	var dedicated = Duel.add(server, NetDedicated.new(), {"automatic": false, "read_stdin": false})
	Duel.add(server, NetRecorder.new(), {"enabled": false})
	var heard = []
	print("expect-error: is built in")
	dedicated.add_command("Kick", "", heard.append)
	print("expect-error: must take one argument")
	dedicated.add_command("mute", "", func(): pass)
	dedicated.add_command("Say", "TEXT: speaks", func(text): heard.append(text))
	dedicated.add_command("stop", "", func(_text): server.leave())
	print("expect-error: not serving")
	dedicated.run_command("say too early")
	var frame_limit = Engine.max_fps
	server.serve()
	for line in ["say it's  me", "status", "SAY", "stop", "say too late"]:
		dedicated.run_command(line)
	await wait_until(func(): return server.state == NetSession.STATE_OFFLINE, PATIENCE_SECONDS)
	Engine.max_fps = frame_limit
	assert_eq(heard, ["it's  me", ""])
