extends GutTest
## What a player sees and presses in the demo's match.

const ArenaMatch = preload("arena/arena_match.gd")

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())


func _press(action):
	for is_pressed in [true, false]:
		var event = InputEventAction.new()
		event.action = action
		event.pressed = is_pressed
		get_viewport().push_input(event)


func _screen_of(session):
	var screen = arena.open_screen(session)
	await wait_process_frames(2)
	return screen


func test_a_kill_shows_in_the_crosshair_the_feed_and_the_scoreboard():
	arena.start()
	var players = arena.duel()
	var screen = await _screen_of(players[0])
	assert_false(players[0].local_view.model.visible, "the player's own body is hidden")
	arena.tap(players[0], "fire")
	assert_eq(screen.get_node("%Crosshair").mark, &"hit")
	assert_true(screen.get_node("%Effects").get_children().any(func(effect): return effect is ArenaTracer))
	arena.hold(players[0], "fire", 1.0)
	arena.run(0.4)
	assert_eq(screen.get_node("%Crosshair").mark, &"kill")
	assert_eq(ArenaMatch.text_in(screen.get_node("%KillFeed")), "Shooter [rifle] Target")
	screen.get_node("%Scoreboard").is_pinned = true
	await wait_process_frames(2)
	var pings = players[0].get_players().map(func(player): return player.ping_ms)
	assert_between(pings[0], 55, 100)
	var board = ArenaMatch.text_in(screen.get_node("%Scoreboard"))
	assert_string_contains(board, "Shooter (you) 1 0 %d 2.  Target 0 1 %d" % pings)


func test_the_victim_sees_the_damage_and_who_did_it():
	arena.start()
	var players = arena.duel()
	var screen = await _screen_of(players[1])
	arena.hold(players[0], "fire", 1.2)
	assert_gt(screen.get_node("%DamageFeedback/Vignette").modulate.a, 0.5)
	await wait_process_frames(2)
	assert_eq([screen.get_node("%Health").text, screen.get_node("%Banner").text], ["0", "Killed by Shooter"])


func test_a_watcher_sees_the_watched_players_health_and_ammo():
	arena.rules_settings = {"late_join": "watch"}
	arena.start()
	var first = arena.add_player("First")
	var screen = await _screen_of(arena.add_player("Late"))
	arena.soldier(first).health = 61
	arena.tap(first, "fire")
	await wait_process_frames(2)
	assert_eq([screen.get_node("%Health").text, screen.get_node("%Ammo").text], ["61", "29"])
	assert_string_contains(screen.get_node("%Banner").text, "Watching First")


func test_chat_reaches_the_others_as_plain_text():
	arena.start()
	var players = arena.duel()
	var screens = [await _screen_of(players[0]), await _screen_of(players[1])]
	screens[0].get_node("%ChatEntry").text_submitted.emit("[b]100%s[/b]")
	arena.run(0.3)
	for screen in screens:
		assert_eq(ArenaMatch.text_in(screen.get_node("%Chat")), "Shooter: [b]100%s[/b]")
		assert_false(screen.get_node("%Chat").get_child(0).get_child(1).can_auto_translate())


func test_a_chosen_colour_reaches_the_others():
	arena.start()
	var players = arena.duel()
	var screen = await _screen_of(players[0])
	screen.get_node("%Colors").get_child(4).pressed.emit()
	arena.run(0.5)
	assert_eq(players[1].get_view(players[0].local_player_id).color.to_html(), ArenaPalette.COLORS[4].to_html())


func test_a_key_hands_the_soldier_to_the_ai_and_back():
	arena.start()
	var player = arena.add_player()
	arena.put(player, ArenaMatch.NEAR)
	await _screen_of(player)
	_press("hand_over")
	arena.run(2.0)
	assert_false(player.local_view.predictive)
	assert_gt(player.local_view.position.distance_to(ArenaMatch.NEAR), 1.0)
	_press("hand_over")
	arena.run(0.5)
	assert_true(player.local_view.predictive)


func test_keys_toggle_the_overlays_and_menus_take_the_devices():
	arena.start()
	var player = arena.add_player()
	var screen = await _screen_of(player)
	_press("toggle_net_graph")
	_press("toggle_hitboxes")
	assert_true(screen.get_node("%NetGraph").visible and player.check_hitboxes)
	_press("pause")
	assert_true(screen.get_node("%PauseMenu").visible)
	_press("pause")
	assert_true(player.driver.use_devices)
	_press("chat")
	assert_true(screen.get_node("%ChatEntry").has_focus())
	assert_false(player.driver.use_devices)


func test_every_sound_is_audible_and_ends_in_silence():
	for sound in ArenaSounds.RECIPES:
		var data = ArenaSynth.make.callv(ArenaSounds.RECIPES[sound]).data
		var samples = range(0, data.size(), 2).map(func(at): return absi(data.decode_s16(at)))
		assert_gt(samples.max(), 5000, sound)
		assert_lt(samples.back(), 50, sound)


func test_a_notice_from_the_server_stays_on_one_line():
	arena.start()
	var screen = await _screen_of(arena.add_player())
	screen.tell("Welcome to The\n Kiln.")
	assert_eq(ArenaMatch.text_in(screen.get_node("%Chat")), "Welcome to The Kiln.")
