extends GutTest
## The demo's capture the flag: its lobby, its flags and its bots.

const ArenaMatch = preload("arena/arena_match.gd")
const RED = CtfTeams.RED
const BLUE = CtfTeams.BLUE

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())


func _flag(team):
	return arena.rules.rounds.flags[team]


func _seen_flag(session, team):
	return arena.views_of(session, "flag").filter(func(view): return view.side == team)[0]


func _events(news):
	return news.map(func(item): return item.event)


func _shoot_dead(shooter, target):
	arena.put(shooter, ArenaMatch.NEAR, PI)
	arena.put(target, ArenaMatch.FAR)
	shooter.driver.look_toward(ArenaMatch.FAR + ArenaMatch.CHEST)
	arena.hold(shooter, "fire", 1.0)
	arena.run(0.3)


func test_the_lobby_takes_choices_and_starts_when_all_are_ready():
	arena.rules_settings = {"mode": "ctf", "bots": 4}
	var players = [arena.add_player("Ann"), arena.add_player("Bob")]
	var screen = arena.open_screen(players[0])
	arena.run(8.0)
	await wait_process_frames(2)
	assert_true(screen.get_node("%Lobby").visible)
	assert_eq(players.map(func(player): return arena.me(player).team), [RED, BLUE])
	screen.get_node("%JoinBlue").pressed.emit()
	screen.get_node("%Sniper").pressed.emit()
	screen.get_node("%Ready").button_pressed = true
	arena.run(8.0)
	await wait_process_frames(2)
	assert_string_contains(screen.get_node("%BlueNames").text, "Ann (you)  ·  ready\nBob\nBot")
	assert_eq(screen.get_node("%RedNames").text.count("Bot"), 3, "a bot has changed sides")
	var seen = players[1].get_view(players[0].local_player_id)
	assert_eq(seen.get_node("NameTag").modulate, ArenaPalette.of_team(BLUE).lightened(0.4))
	assert_eq(arena.get_server_stats().shots, 0, "bots stand by")
	arena.me(players[1]).is_ready = true
	assert_true(arena.run_until(func(): return not players[0].match_fields.is_lobby, CtfLobby.COUNTDOWN_SECONDS + 1))
	arena.run(0.3)
	await wait_process_frames(2)
	assert_false(screen.get_node("%Lobby").visible)
	assert_eq(players.map(func(player): return player.local_view.arsenal.has("sniper")), [true, false])
	assert_lt(players[0].local_view.position.distance_to(_flag(BLUE).home), 22.0)
	players[0].send_message("choose_team", {"side": RED})
	arena.run(0.3)
	assert_eq(arena.me(players[0]).team, BLUE, "nobody changes sides in a round")


func test_one_who_is_never_ready_holds_nobody_up_for_long():
	arena.rules_settings = {"mode": "ctf"}
	arena.add_player()
	arena.me(arena.add_player()).is_ready = true
	arena.run(CtfLobby.PATIENCE_SECONDS - 1.0)
	assert_true(arena.rules.match_fields.is_lobby)
	arena.run(2.0)
	assert_false(arena.rules.match_fields.is_lobby)


func test_the_menu_chooses_the_mode_that_is_hosted():
	var main = autofree(load("res://godot-project/arena/main.tscn").instantiate())
	var session = main.get_node("Session")
	session.bind_address = "127.0.0.1"
	var menu = load("res://godot-project/arena/menu/menu.tscn").instantiate()
	menu.session = session
	menu.hide()
	add_child_autofree(menu).get_node("%Mode").item_selected.emit(1)
	arena.rules_settings = session.rules_settings
	assert_true(arena.add_player().match_fields.has_teams)


func test_an_autopilot_needs_no_button():
	arena.rules_settings = {"mode": "ctf"}
	arena.add_player().driver.autopilot = PredictionDriver.AUTOPILOT_FIGHT
	assert_true(arena.run_until(func(): return not arena.rules.match_fields.is_lobby, 12.0))


func test_a_flag_rides_its_carrier_to_a_win_and_the_next_level_has_a_lobby():
	var players = arena.flag_match([RED, BLUE], {"captures": 1, "levels": ["foundry", "rooftop"]})
	var screen = arena.open_screen(players[0])
	var news = arena.inbox(players[1], "flag_news")
	arena.put(players[0], _flag(BLUE).home)
	arena.put(players[0], ArenaMatch.FAR)
	for session in players + [arena.add_player("Late")]:
		arena.run(0.3)
		assert_eq(_seen_flag(session, BLUE).get_carrier(), session.get_view(players[0].local_player_id))
		assert_lt(_seen_flag(session, BLUE).global_position.distance_to(ArenaMatch.FAR), 1.2)
	await wait_process_frames(2)
	assert_eq([screen.get_node("%BlueFlag").text, screen.get_node("%Errand").visible], ["TAKEN", true])
	arena.put(players[0], _flag(RED).home)
	await wait_process_frames(3)
	assert_eq(_events(news), ["took", "captured"])
	assert_eq(screen.get_node("%Banner").text, "Red wins the round")
	var board = ArenaMatch.text_in(screen.get_node("%Scoreboard"))
	assert_string_contains(board, "RED  1 FLAGS KILLS DEATHS PING 1.  Player 1 (you) 1 0 0")
	arena.run(ArenaRounds.INTERMISSION_SECONDS + 2.0)
	var fields = players[1].match_fields
	assert_eq([players[1].level_name, fields.is_lobby, fields.red_score], ["rooftop", true, 0])
	assert_eq([arena.views_of(players[1], "base").size(), arena.me(players[1]).team], [2, BLUE])


func test_a_dead_carrier_drops_the_flag_and_its_team_returns_it():
	var players = arena.flag_match([RED, BLUE])
	var news = arena.inbox(players[0], "flag_news")
	arena.put(players[1], _flag(RED).home)
	_shoot_dead(players[0], players[1])
	assert_almost_eq(_seen_flag(players[0], RED).position, ArenaMatch.FAR, Vector3.ONE * 0.1)
	arena.put(players[0], ArenaMatch.FAR)
	assert_eq(_events(news), ["took", "dropped", "returned"])
	assert_almost_eq(_seen_flag(players[0], RED).position, _flag(RED).home, Vector3.ONE * 0.05)


func test_nobody_scores_until_their_own_flag_is_home_as_it_is_a_while_after_its_thief_leaves():
	var players = arena.flag_match([RED, BLUE])
	arena.put(players[1], _flag(RED).home)
	arena.put(players[1], ArenaMatch.FAR)
	arena.put(players[0], _flag(BLUE).home)
	arena.put(players[0], _flag(RED).home)
	players[1].leave()
	arena.run(CtfFlag.RETURN_SECONDS - 1.0)
	assert_eq([players[0].match_fields.red_score, _flag(RED).state], [0, CtfFlag.State.DROPPED])
	arena.run(2.0)
	assert_eq(players[0].match_fields.red_score, 1)


func test_a_flag_that_falls_off_the_roof_goes_home():
	arena.level_name = "rooftop"
	var player = arena.flag_match([RED])[0]
	var news = arena.inbox(player, "flag_news")
	arena.put(player, _flag(BLUE).home)
	arena.put(player, Vector3(25, 0, 0))
	arena.run(2.0)
	assert_eq([_events(news), _flag(BLUE).position], [["took", "returned"], _flag(BLUE).home])


func test_teammates_cannot_hurt_or_impersonate():
	var players = arena.flag_match([BLUE, BLUE])
	_shoot_dead(players[0], players[1])
	assert_gt(players[0].get_client_stats().shots_confirmed, 5)
	assert_eq(players[1].local_view.health, 100)
	players[1].local_view.color = ArenaPalette.of_team(RED)
	arena.run(0.5)
	assert_eq(ArenaPalette.of(players[0].get_view(players[1].local_player_id)), ArenaPalette.of_team(BLUE))


func test_a_carrier_who_reconnects_still_has_the_flag_and_scores():
	var player = arena.flag_match([RED])[0]
	arena.put(player, _flag(BLUE).home)
	player.transport.loss_percent = 100
	assert_true(arena.run_until(func(): return arena.rules.is_ai(arena.soldier(player).player), 15.0))
	arena.run(1.5)
	player.transport.loss_percent = 0
	assert_true(arena.run_until(func(): return not arena.rules.is_ai(arena.soldier(player).player), 5.0))
	arena.run(1.0)
	var to_home = player.local_view.position.distance_to(_flag(RED).home)
	assert_lt(to_home, _flag(BLUE).home.distance_to(_flag(RED).home) - 4.0, "the AI has carried it homeward")
	assert_eq(player.get_client_stats().reconnects, 1)
	assert_eq(_seen_flag(player, BLUE).get_carrier(), player.local_view)
	arena.put(player, _flag(RED).home)
	assert_eq([player.match_fields.red_score, arena.me(player).captures], [1, 1])


func _check_bots_win(level):
	arena.level_name = level
	arena.rules_settings = {"mode": "ctf", "bots": 6, "captures": 2, "round_seconds": 600.0}
	arena.start()
	var fields = arena.rules.match_fields
	assert_true(arena.run_until(func(): return fields.is_intermission, 400.0))
	assert_eq(fields.red_score if fields.winner == RED else fields.blue_score, 2)
	assert_gt(arena.get_server_stats().game.kills, 0)


func test_bots_play_the_foundry_to_a_win():
	_check_bots_win("foundry")


func test_bots_play_the_rooftop_to_a_win():
	_check_bots_win("rooftop")


func test_a_level_without_bases_gets_two_far_apart_and_restarts_in_place():
	var level = ArenaMatch.GAME.levels.rooftop.instantiate()
	level.get_node("Spawns/RedBase").free()
	arena.game = ArenaMatch.GAME.duplicate()
	arena.game.levels = arena.game.levels.duplicate()
	arena.game.levels.foundry = PackedScene.new()
	arena.game.levels.foundry.pack(level)
	level.free()
	var player = arena.flag_match([RED], {"round_seconds": 2.0})[0]
	assert_gt(_flag(RED).home.distance_to(_flag(BLUE).home), 30.0)
	arena.put(player, _flag(BLUE).home)
	arena.run(ArenaRounds.INTERMISSION_SECONDS)
	player.driver.direction = Vector2(0, 1)
	assert_true(arena.run_until(func(): return player.match_fields.is_lobby, 3.0))
	arena.run(0.5)
	player.driver.direction = Vector2.ZERO
	arena.run(2.0)
	assert_false(arena.me(player).is_ready, "a key that was still held is no autopilot")
	assert_eq(player.match_fields.winner, 0)
	assert_eq([arena.views_of(player, "base").size(), arena.views_of(player, "flag").size()], [2, 0])
