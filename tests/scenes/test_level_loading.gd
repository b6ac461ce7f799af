extends "fixtures/describing/describing_test.gd"
## Scripts add terrain to a level, and a heavy level is built beside the main thread.

const PATIENCE_SECONDS := 60.0
## A floor at a height of 3 m, of 180,000 triangles.
const HEAVY := [
	"var plane := PlaneMesh.new()",
	"plane.size = Vector2(300, 300)",
	"plane.subdivide_width = 299",
	"plane.subdivide_depth = 299",
	"add_faces(plane.get_faces(), Transform3D(Basis(), Vector3(0, 3, 0)))",
]
const RULES := [
	"extends NetRules",
	"func _player_ready(player):",
	'\tspawn_character(player, "soldier", Transform3D(Basis(), Vector3(player.id * 2, 3.5, 0)))',
	"func go(level):",
	"\tchange_level(level)",
]


func _level(ready: Array) -> PackedScene:
	var lines := ["extends NetLevel", "func _ready():"] + ready.map(func(line): return "\t" + line)
	return Parts.packed(Parts.scripted(NetLevel.new(), lines))


func _game(levels: Dictionary) -> NetGame:
	return Parts.game({levels = levels, rules_script = Parts.compiled(RULES)})


func _top(test_match: NetTestMatch, x: float, z: float) -> Variant:
	var hit := test_match.rules.history.intersect_ray(Vector3(x, 99, z), Vector3(x, -99, z))
	return null if hit.is_empty() else snappedf(hit.position.y, 0.01)


func _progress_of(session: NetSession) -> Array:
	var shares := []
	session.level_progressed.connect(shares.append)
	return shares


func _until_standing(session: NetSession, height: float) -> void:
	var stands := func(): return session.local_view != null and absf(session.local_view.position.y - height) < 0.05
	await wait_until(stands, PATIENCE_SECONDS)
	assert_true(stands.call(), session.disconnect_reason)
	assert_eq(session.state, NetSession.STATE_PLAYING)


func _assert_rose_to_one(shares: Array) -> void:
	var sorted := shares.duplicate()
	sorted.sort()
	assert_eq([shares, shares.count(1.0)], [sorted, 1])
	assert_gt(shares.size(), 1)


func test_a_script_adds_a_height_map_with_a_hole():
	var at := "Transform3D(Basis().scaled(Vector3(10, 2, 10)), Vector3(100, 1, 0))"
	var test_match := match_of(_game({"yard": _level(["add_height_map([0, 1, NAN, 0, 1, NAN], 3, %s)" % at])}))
	assert_eq([_top(test_match, 95, 0), _top(test_match, 105, 0), _top(test_match, 95, 6)], [2.0, null, null])


func test_a_4_km_height_map_is_walked_on():
	var ready := ["var heights := PackedFloat32Array()", "heights.resize(4097 * 4097)", "heights.fill(3.0)"]
	var host := session_of(_game({"yard": _level(ready + ["add_height_map(heights, 4097)"])}))
	assert_eq(host.host_private(), OK)
	await _until_standing(host, 3.0)


func test_a_bad_or_late_addition_is_named():
	print("expect-error: 5 heights are not two or more whole rows of 2")
	print("expect-error: 1 vertices are not three for each triangle")
	var ready := ["add_height_map([0, 0, 0, 0, 0], 2)", "add_faces([Vector3.ZERO])", "add_height_map([1, 1, 1, 1], 2)"]
	var host := session_of(_game({"yard": _level(ready)}))
	assert_eq(host.host_private(), OK)
	print("expect-error: the level has been baked")
	host.level.add_height_map([0, 0, 0, 0], 2)
	assert_refused(_game({"yard": _level(["add_height_map([0, 0, 0, INF], 2)"])}), "NetLevel.add_height_map")


func test_hosting_and_joining_go_on_while_a_heavy_level_is_built():
	var game := _game({"yard": _level(HEAVY)})
	var host := session_of(game)
	var states := []
	host.level_loaded.connect(func(_level_node): states.append(host.state))
	var hosts := _progress_of(host)
	assert_eq(host.host(), OK)
	assert_eq([states, host.level != null, host.level_name], [[NetSession.STATE_OFFLINE], true, "yard"])
	assert_false(1.0 in hosts)
	var guest := session_of(game)
	var guests := _progress_of(guest)
	guest.join(host.listening_address)
	await _until_standing(host, 3.0)
	await _until_standing(guest, 3.0)
	_assert_rose_to_one(hosts)
	_assert_rose_to_one(guests)


func test_a_match_moves_to_a_heavy_level_and_stays_if_that_is_faulty():
	var faulty := _level(HEAVY + ["add_faces([Vector3.ZERO, Vector3.UP, Vector3(5000, 0, 0)])"])
	var game := _game({"yard": Parts.level([Parts.ground()]), "plain": _level(HEAVY), "void": faulty})
	var host := session_of(game)
	host.host()
	var guest := session_of(game)
	guest.join(host.listening_address)
	await _until_standing(guest, 0.0)
	print("expect-error: The match stays on its level")
	await host.call_rules("go", ["void"])
	await wait_seconds(0.3)
	assert_eq([host.level_name, host.state], ["yard", NetSession.STATE_PLAYING])
	var shares := _progress_of(host)
	await host.call_rules("go", ["plain"])
	await _until_standing(guest, 3.0)
	await _until_standing(host, 3.0)
	_assert_rose_to_one(shares)


func test_calls_made_while_a_level_is_built_reach_the_new_level_in_order():
	var lines := ["extends NetLevel", "var heard := []", "@rpc", "func count(number):", "\theard.append(number)"]
	lines += ["func _ready():", "\tif multiplayer.is_server():", "\t\tcount.rpc(1)"]
	var plain := Parts.packed(Parts.scripted(NetLevel.new(), lines + HEAVY.map(func(line): return "\t" + line)))
	var game := _game({"yard": Parts.level([Parts.ground()]), "plain": plain})
	var host := session_of(game)
	var guest := session_of(game)
	for session: NetSession in [host, guest]:
		get_tree().set_multiplayer(SceneMultiplayer.new(), session.get_path())
	host.host()
	guest.join(host.listening_address)
	for session: NetSession in [host, guest]:
		session.multiplayer.multiplayer_peer = session.transport
	await _until_standing(guest, 0.0)
	host.level_progressed.connect(func(_share): host.level.count.rpc(2), CONNECT_ONE_SHOT)
	await host.call_rules("go", ["plain"])
	await _until_standing(guest, 3.0)
	await wait_until(func(): return guest.level.heard.size() == 2, PATIENCE_SECONDS)
	assert_eq(guest.level.heard, [1, 2])
	for session: NetSession in [guest, host]:
		session.leave()
		get_tree().set_multiplayer(null, session.get_path())


func test_a_session_may_leave_while_its_level_is_built():
	var host := session_of(_game({"yard": _level(HEAVY)}))
	assert_eq(host.host(), OK)
	host.leave()
	assert_eq([host.state, host.level, host.disconnect_reason], [NetSession.STATE_OFFLINE, null, ""])
	assert_eq(host.host(), OK)
	await _until_standing(host, 3.0)
