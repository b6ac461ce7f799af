extends GutTest
## A session's driver, clock, transport and level, used in ways that a game may well use them.

const Duel = preload("fixtures/duel/duel.gd")


class EagerHud:
	extends Node
	var parts = []

	func _ready():
		parts = [get_parent().driver, get_parent().clock]
		get_parent().driver.use_devices = false


func _join(server):
	var guest = Duel.session(self)
	guest.join(server.listening_address)
	await wait_until(func(): return not server.transport.get_peer_ids().is_empty(), 10)


func test_the_action_map_takes_a_plain_dictionary():
	var driver = Duel.session(self).driver
	driver.action_map = {"fire": "shoot"}
	assert_eq(driver.action_map.get(&"fire"), &"shoot")


func test_a_freed_camera_reads_as_null():
	var driver = Duel.session(self).driver
	driver.camera = Camera3D.new()
	driver.camera.free()
	assert_null(driver.camera)


func test_a_child_of_the_session_may_use_its_parts_while_it_gets_ready():
	var session = NetSession.new()
	var hud = Duel.add(session, EagerHud.new())
	add_child_autofree(session)
	assert_eq(hud.parts, [session.driver, session.clock])
	assert_eq([session.driver.get_parent(), session.driver.use_devices], [session, false])


func test_a_level_that_cannot_be_baked_is_logged():
	var game = Duel.game()
	game.levels = {"yard": Duel.pack(Node3D.new())}
	print("expect-error: must be a NetLevel")
	assert_eq(Duel.session(self, game).host_private(), FAILED)


func test_closing_the_peer_ends_its_match_and_not_the_next():
	var host = Duel.session(self)
	host.host_private()
	host.transport.close()
	host.leave()
	host.host_private()
	await wait_process_frames(3)
	assert_ne(host.state, NetSession.STATE_OFFLINE)
	host.transport.close()
	await wait_process_frames(3)
	assert_eq(host.state, NetSession.STATE_OFFLINE)


func test_a_peer_that_is_assigned_again_announces_the_next_matchs_players():
	var server = Duel.session(self)
	var api = SceneMultiplayer.new()
	api.root_path = get_path()
	for _match in 2:
		server.serve()
		await _join(server)
		api.multiplayer_peer = server.transport
		api.poll()
		assert_eq(api.get_peers(), PackedInt32Array([2]))
		server.leave()
		api.multiplayer_peer = null


func test_a_guest_logs_a_level_that_will_not_load():
	var server = Duel.session(self)
	server.serve()
	var broken = Duel.game()
	broken.levels["yard"] = Duel.pack(Duel.with(Node3D.new(), {"name": "Plain"}))
	var guest = Duel.session(self, broken)
	var endings = Duel.record(guest.ended)
	print("expect-error: must be a NetLevel")
	guest.join(server.listening_address)
	await wait_until(func(): return not endings.is_empty(), 10)
	assert_string_contains(guest.disconnect_reason, "could not be loaded")
