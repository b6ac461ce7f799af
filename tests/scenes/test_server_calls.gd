extends GutTest
## The rules and the main thread call each other, alike in a real match and in a test's.

const Duel = preload("fixtures/duel/duel.gd")
const Rules = preload("fixtures/threads/calling_rules.gd")
const Desk = preload("fixtures/threads/desk.gd")
const PATIENCE_SECONDS = 30.0

## It stands where an autoload does.
var _records


func before_each():
	_records = Duel.add(get_tree().root, Desk.new(), {"name": "Records"})


func after_each():
	# A test may end inside the call that resumed it, whose object cannot be freed.
	await get_tree().process_frame
	for child in get_children().filter(func(each): return each is NetSession or each is NetTestMatch):
		child.free()
	_records.free()


func _real():
	var session = Duel.session(self, Duel.game(Rules))
	Duel.add(session, NetRecorder.new(), {"enabled": false})
	Duel.add(session, Desk.new(), {"name": "Desk"})
	assert_eq(session.serve(), OK)
	return session


func _virtual():
	var game = Duel.virtual_match(self, Duel.game(Rules))
	Duel.add(game, Desk.new(), {"name": "Desk"})
	return game


## An array that gains a call's result.
func _result_of(called):
	var results = []
	var follow = func(): results.append(await called)
	follow.call()
	return results


func test_each_side_runs_on_its_own_thread():
	var server = _real()
	assert_eq(await server.call_rules("echo", [7]), [7, false])
	assert_true(await server.call_rules("relay", ["Records", "is_on_main_thread"]))


func test_plain_data_crosses_whole_and_as_a_copy():
	var names: Array[String] = ["Zoë"]
	var value = {1: [0.1, 1 << 60, null], &"at": Transform3D.FLIP_X, "bytes": PackedByteArray([0, 255]), "names": names}
	for server in [_real(), _virtual()]:
		assert_eq((await server.call_rules("echo", [value]))[0], value)
		assert_eq((await server.call_rules("echo", names))[0], "Zoë")
		var list = ["sent"]
		var called = server.call_rules("keep", [list])
		list.append("too late")
		assert_eq(await called, ["sent", "added"])
		assert_eq(list, ["sent", "too late"])


func test_calls_arrive_in_order_and_either_side_may_await():
	for server in [_real(), _virtual()]:
		_records.stored.clear()
		for number in 500:
			server.call_rules("store", [number])
		assert_eq(await server.call_rules("echo_later", ["late", 0.1]), "late")
		assert_eq(_records.stored, range(500))
		assert_true(await server.call_rules("relay", ["Desk", "is_banned_later", ["Mallory"]]))


func test_the_rules_reach_a_web_service():
	var service = TCPServer.new()
	service.listen(0, "127.0.0.1")
	for server in [_real(), _virtual()]:
		var url = "http://127.0.0.1:%d/" % service.get_local_port()
		var results = _result_of(server.call_rules("relay", ["Desk", "fetch", [url]]))
		await wait_until(service.is_connection_available, PATIENCE_SECONDS)
		var peer = service.take_connection()
		peer.put_data("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello".to_utf8_buffer())
		await wait_until(func(): return not results.is_empty(), PATIENCE_SECONDS)
		assert_eq(results, ["hello"])


func test_a_call_that_fails_says_why_and_gives_null():
	var ring = []
	ring.append(ring)
	var huge = PackedByteArray()
	huge.resize(17 << 20)
	var failures = [
		["echo", [{"who": [self]}], 'arguments[0]["who"][0] is an object (Node)'],
		["echo", [_real], "arguments[0] is a Callable"],
		["echo", [ring], "may not hold itself"],
		["echo", [huge], "at most 16 MiB"],
		["leak_an_object", [], 'result["players"][1] is an object (NetRules)'],
		["missing", [], 'call_rules("missing"): there is no such method'],
		["echo", [], "does not take these arguments"],
		["relay", ["Nobody", "store"], '"Nobody" is neither an autoload'],
	]
	for server in [_real(), _virtual()]:
		for failure in failures:
			print("expect-error: ", failure[2])
			assert_null(await server.call_rules(failure[0], failure[1]), failure[2])
		print("expect-error: explode")
		print("expect-error: it met an error")
		assert_null(await server.call_rules("stumble"))
		print("expect-error: is_banned")
		print("expect-error: in the frame in which it ended")
		assert_null(await server.call_rules("stumble_later"))
	ring.clear()


func test_a_function_that_will_never_return_does_not_hold_its_caller():
	for server in [_real(), _virtual()]:
		print("expect-error: within its `timeout_seconds`")
		assert_null(await server.call_rules("relay", ["Desk", "wait_for_bell", [], 0.2]))
		var desk = server.get_node("Desk")
		desk.stored.clear()
		var results = _result_of(server.call_rules("relay", ["Desk", "wait_for_bell"]))
		await wait_until(func(): return not desk.stored.is_empty(), PATIENCE_SECONDS)
		print("expect-error: was freed before it returned")
		desk.free()
		await wait_until(func(): return not results.is_empty(), PATIENCE_SECONDS)
		assert_eq(results, [null])


func test_the_end_of_a_match_loses_no_call_and_resumes_who_waits():
	for server in [_real(), _virtual()]:
		_records.stored.clear()
		var waiting = _result_of(server.call_rules("relay", ["Records", "wait_for_bell"]))
		await wait_until(func(): return not _records.stored.is_empty(), PATIENCE_SECONDS)
		var last = _result_of(server.call_rules("keep", [["last"]]))
		print("expect-error: the match ended before it gave a result")
		server.free()
		assert_eq([waiting, last], [[null], [["last", "added"]]])
		assert_eq(_records.stored, ["waiting", ["last", "added"]], "the rules save as they go")
		_records.rung.emit()


func test_the_rules_may_end_their_own_match():
	var server = _real()
	print("expect-error: the match ended before it gave a result")
	assert_null(await server.call_rules("relay", [".", "leave"]))
	assert_eq(server.state, NetSession.STATE_OFFLINE)
	print("expect-error: the session runs no server")
	assert_null(await server.call_rules("echo", [1]))


func test_too_many_waiting_calls_are_refused():
	var game = _virtual()
	for number in 16384:
		game.call_rules("echo", [number])
	print("expect-error: at most 16384 calls")
	assert_null(game.call_rules("echo", [0]))
	game.run(0.1)
	assert_eq((await game.call_rules("echo", [1]))[0], 1)


func test_admission_can_ask_the_main_thread():
	var game = _virtual()
	assert_eq(game.add_player("Mallory", "is_banned").disconnect_reason, "Banned.")
	assert_eq(game.add_player("Alice", "is_banned").state, NetSession.STATE_PLAYING)
	var bob = game.add_player("Bob", "is_banned_later")
	assert_eq(bob.state, NetSession.STATE_CONNECTING)
	await get_tree().process_frame
	await get_tree().process_frame
	assert_true(game.run_until(func(): return bob.state == NetSession.STATE_PLAYING, 5.0))


func test_a_failed_call_lets_nobody_in():
	print("expect-error: explode")
	print("expect-error: it met an error")
	assert_string_contains(_virtual().add_player("Mallory", "stumble").disconnect_reason, "could not check")
