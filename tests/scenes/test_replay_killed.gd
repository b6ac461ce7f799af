extends GutTest
## A server in a process of its own, which is killed without warning.

const Processes = preload("fixtures/processes.gd")
const SERVER = "res://tests/scenes/fixtures/replay/doomed_server.gd"


func test_a_killed_server_loses_at_most_two_seconds():
	var processes = Processes.new(self)
	var run = processes.launch([processes.path("killed.replay")], SERVER)
	var last_tick = func(): return processes.read(run).get_slice("tick ", run.out.count("tick ")).to_int()
	await wait_until(func(): return last_tick.call() > 230, Processes.PATIENCE_SECONDS)
	processes.kill(run)
	var played = last_tick.call() / 60.0
	var left = NetReplay.list(processes.path(""))[0]
	print("killed after %.2f s, of which %.2f s play" % [played, left.seconds])
	assert_gt(played, 3.8)
	assert_gt(left.seconds, played - 2.0)
	assert_string_contains(left.problem, "is cut short")
