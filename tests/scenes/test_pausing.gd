extends GutTest
## A host and a guest play on, in real time, whatever a game does to its own.

const Duel = preload("fixtures/duel/duel.gd")
const PATIENCE_MSEC = 20000
## More commands than any of the queues that they pass through may hold.
const COMMANDS = 90


func after_each():
	get_tree().paused = false
	Engine.time_scale = 1.0


# The test runner's own waits stop with the tree.
func _until(condition):
	var deadline = Time.get_ticks_msec() + PATIENCE_MSEC
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	return condition.call()


func _assert_plays_on(host, guest, what):
	var before = guest.get_client_stats()
	var first_tick = guest.clock.tick
	var start = host.get_view(2).position
	guest.driver.direction = Vector2.LEFT if start.x > 0.0 else Vector2.RIGHT
	assert_true(await _until(func(): return guest.get_client_stats().commands >= before.commands + COMMANDS), what)
	assert_gt(host.get_view(2).position.distance_to(start), 1.0, what)
	guest.driver.direction = Vector2.ZERO

	# Commands made faster than the server's ticks would pile up, and slower ones would starve it.
	var made = guest.get_client_stats().commands - before.commands
	assert_between(made / float(guest.clock.tick - first_tick), 0.55, 1.45, what)
	var is_drained = func():
		var is_level = host.get_view(2).position.distance_to(guest.local_view.position) < 0.01
		return is_level and host.get_server_stats().links.values().all(func(link): return link.buffered_commands < 10)
	assert_true(await _until(is_drained), what)
	for session in [host, guest]:
		assert_eq([session.state, session.get_client_stats().reconnects], [NetSession.STATE_PLAYING, 0], what)
		assert_eq(session.transport.get_traffic().packets_dropped, 0, what)


func test_field_fault_the_connection_holds_and_no_queue_grows_when_paused_or_at_any_time_scale():
	var host = Duel.session(self)
	host.host()
	assert_true(await _until(func(): return host.local_view != null))
	var guest = Duel.session(self)
	guest.join(host.listening_address)
	assert_true(await _until(func(): return guest.local_view != null and host.get_view(2) != null))

	get_tree().paused = true
	await _assert_plays_on(host, guest, "paused")
	get_tree().paused = false
	for scale in [0.0, 0.5, 2.0]:
		Engine.time_scale = scale
		await _assert_plays_on(host, guest, "at a time scale of %s" % scale)
