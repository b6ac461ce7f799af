extends GutTest
## From a handler of each signal and each callback, a game may read state, send, despawn and leave.

const Duel = preload("fixtures/duel/duel.gd")
const UnrulyRules = preload("fixtures/duel/unruly_rules.gd")

var _acted = false


func _misbehave(game, session):
	if _acted:
		return
	_acted = true
	var views = session.get_views().map(func(view): return [view.health, view.velocity, view.get_hitboxes()])
	var read = [views, session.get_client_stats(), session.clock.tick, session.driver.yaw, session.get_players()]
	assert_eq(read.size(), 5)
	if session.local_player_id != 0:
		assert_eq(session.send_message("say", {"text": "bye"}), OK)
	for entity in game.rules.get_entities():
		entity.despawn()
	session.leave()


## Goes through a match in which every signal of a session, its driver, its views and its trigger is emitted.
func _play_everything(game, session):
	var steps = [
		func(): game.add_player("Other"),
		func(): session.driver.set("weapon_slot", 0),
		func(): Duel.tap(session, "fire"),
		func(): session.driver.set("weapon_slot", 1),
		func(): Duel.tap(session, "fire"),
		func(): game.rules.get_entity(2).push(Vector3.UP * 3),
		func(): game.rules.get_entity(2).teleport(Transform3D(Basis(), Vector3(5, 0, 0))),
		func(): game.rules.send_message("note", {}),
		func(): game.rules.hand_to_ai(game.rules.get_player(2), NetRules.BOT_IDLE),
		func(): game.rules.hand_back(game.rules.get_player(2)),
		func(): game.rules.get_entity(3).set_relevant_to(game.rules.get_player(2), false),
		func(): game.rules.spectate(game.rules.get_player(2), game.rules.get_player(3)),
		func(): game.rules.spectate(game.rules.get_player(2), null),
		func(): _die_while_acting(game, session),
		func(): game.rules.change_level("field"),
		func(): game.rules.kick(game.rules.get_player(3), ""),
		func(): game.rules.kick(game.rules.get_player(2), ""),
	]
	for step in steps:
		if not _acted:
			step.call()
			game.run(0.8)


func _die_while_acting(game, session):
	game.rules.get_entity(2).alive = false
	Duel.tap(session, "fire")
	Duel.tap(session, "dash")


func _own_signals(type):
	var names = ClassDB.class_get_signal_list(type, true).map(func(each): return each.name)
	return names.filter(func(each): return each != "termination_requested")


func _check(type, source_of):
	for signal_name in _own_signals(type):
		_acted = false
		var game = Duel.virtual_match(self, null, {"lag_ms": 60})
		var session = game.add_player("First")
		session.check_hitboxes = true
		var listen = func(source): source.connect(signal_name, func(..._arguments): _misbehave(game, session))
		# A player's own view is always relevant, so that signal comes from the next one to spawn.
		if signal_name == "relevance_changed":
			session.view_spawned.connect(listen)
		else:
			listen.call(source_of.call(session))
		_play_everything(game, session)
		assert_true(_acted, "%s.%s was emitted" % [type, signal_name])
		assert_eq([session.state, session.get_views()], [NetSession.STATE_OFFLINE, []], signal_name)
		game.run(0.2)
		game.free()


func test_each_signal_of_the_session():
	_check("NetSession", func(session): return session)


func test_each_signal_of_a_view():
	_check("NetView3D", func(session): return session.local_view)


func test_each_signal_of_the_driver():
	_check("PredictionDriver", func(session): return session.driver)


func test_each_callback_of_the_rules():
	var callbacks = [
		"_tick", "_player_joined", "_player_ready", "_shot", "_projectile_hit", "_trigger_entered", "_message"
	]
	for callback in callbacks:
		var game = Duel.virtual_match(self, Duel.game(UnrulyRules), {"rules_settings": {"callback": callback}})
		var session = game.add_player()
		if session.local_view:
			session.send_message("say", {})
			Duel.tap(session, "fire")
			game.run(0.2)
			session.driver.weapon_slot = 1
			session.driver.pitch = -1.0
			session.driver.direction = Vector2.RIGHT
			Duel.tap(session, "fire")
			game.run(0.5)
		if session.local_view:
			game.rules.get_entity(2).teleport(Transform3D(Basis(), Vector3(5, 0, 0)))
			game.run(0.5)
		assert_eq(session.disconnect_reason, "Out from " + callback)
		assert_eq(game.rules.get_entities(), [])
		game.free()


func test_a_hosts_handler_may_leave_and_host_again():
	var host = Duel.session(self)
	host.ended.connect(func(_reason): host.host_private(), CONNECT_ONE_SHOT)
	host.view_spawned.connect(func(_view): host.leave(), CONNECT_ONE_SHOT)
	var spawned = Duel.record(host.view_spawned)
	host.host_private()
	await wait_until(func(): return spawned.size() == 2, 10)
	assert_eq([spawned.size(), host.state], [2, NetSession.STATE_PLAYING])


func test_a_handler_may_leave_while_the_level_loads():
	var host = Duel.session(self)
	host.level_loaded.connect(func(_level): host.leave())
	host.host()
	await wait_process_frames(2)
	assert_eq([host.state, host.listening_address, host.get_child_count()], [NetSession.STATE_OFFLINE, "", 0])
