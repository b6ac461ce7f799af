extends GutTest
## A script that never returns is reported, and costs neither the process, the port nor the recording.

const Duel = preload("fixtures/duel/duel.gd")
const Processes = preload("fixtures/processes.gd")
const HOST = "res://tests/scenes/fixtures/threads/hanging_host.gd"

var _processes


func before_each():
	_processes = Processes.new(self)


func after_each():
	_processes.end()


func _run(place, loop):
	var run = _processes.launch([place, loop, _processes.path("match.replay")], HOST)
	await _processes.until_printed(run, "hosts again: true")
	assert_eq(await _processes.exit_code(run), preload(HOST).EXIT_CODE, run.err)
	assert_string_contains(run.err, "`%s` of an unsaved GDScript never returned" % place)
	assert_string_contains(run.err, ", in `%s`" % place)
	return run


func test_a_loop_in_a_tick_is_reported_and_the_recording_is_whole():
	var run = await _run("_tick", "pass")
	assert_string_contains(run.err, "has not returned for 5 s")
	assert_string_contains(run.err, ":7, in `_tick`")
	assert_string_contains(run.out, "guest: The server stopped, because a script of its hung.")
	var replay = Duel.add(Duel.session(self), NetReplay.new())
	assert_eq(replay.open(_processes.path("match.replay")), OK, replay.problem)
	assert_gt(replay.length, 0.0)
	assert_eq(replay.problem, "")
	replay.get_parent().leave()


func test_a_loop_in_an_ability():
	await _run("_command", "is_instance_valid(me)")


func test_a_loop_in_init_that_makes_objects():
	await _run("_init", "RefCounted.new().set_meta(StringName('m%d' % randi()), [str(self)])")


func test_a_loop_in_ready_that_calls_tickwire():
	await _run("_ready", "get_players()")
