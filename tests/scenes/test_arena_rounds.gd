extends GutTest
## The demo's rounds, late joiners, bots and hand-over.

const ArenaMatch = preload("arena/arena_match.gd")

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())


func _start(settings):
	arena.rules_settings = settings
	arena.start()


func test_a_round_names_its_winner_and_moves_everyone_to_the_next_level():
	_start({"round_seconds": 6.0, "levels": ["foundry", "rooftop"]})
	var players = arena.duel()
	arena.soldier(players[0]).player.kills = 3
	assert_true(arena.run_until(func(): return players[1].match_fields.is_intermission, 6.0))
	assert_eq(players[1].match_fields.winner, players[0].local_player_id)
	arena.tap(players[0], "fire")
	assert_eq(players[1].local_view.health, 100, "nobody is hurt between rounds")
	arena.run(ArenaRounds.INTERMISSION_SECONDS + 1.0)
	for player in players:
		assert_eq([player.state, player.local_view.player.kills], [NetSession.STATE_PLAYING, 0])
		assert_eq(player.level.scene_file_path.get_file(), "rooftop.tscn")
		assert_between(player.round_seconds_left, 3.0, 6.0)


func test_a_single_level_restarts_in_place():
	_start({"round_seconds": 3.0, "levels": ["foundry"]})
	var player = arena.add_player()
	var level = player.level
	arena.soldier(player).player.kills = 3
	arena.run(3.5 + ArenaRounds.INTERMISSION_SECONDS)
	assert_eq(player.level, level)
	assert_eq(player.local_view.player.kills, 0)
	assert_gt(player.round_seconds_left, 0.0)


func test_a_late_joiner_spawns_at_once_by_default():
	_start({})
	arena.add_player()
	arena.run(20.0)
	assert_not_null(arena.add_player().local_view)


func _check_watching(levels):
	_start({"late_join": "watch", "round_seconds": 5.0, "levels": levels})
	var first = arena.add_player()
	arena.soldier(first).health = 61
	var late = arena.add_player()
	arena.run(0.5)
	assert_null(late.local_view)
	assert_eq(late.watched_player_id, first.local_player_id)
	assert_eq(late.get_view(first.local_player_id).health, 61)
	arena.run(6.0 + ArenaRounds.INTERMISSION_SECONDS)
	assert_not_null(late.local_view)
	assert_eq(late.watched_player_id, 0)


func test_a_late_joiner_can_watch_until_the_next_round():
	_check_watching(["foundry"])


func test_a_late_joiner_can_watch_until_the_next_level():
	_check_watching(["foundry", "rooftop"])


func test_a_watcher_spawns_when_the_last_person_playing_leaves():
	_start({"late_join": "watch"})
	var first = arena.add_player()
	var late = arena.add_player()
	first.leave()
	arena.run(1.0)
	assert_not_null(late.local_view)


func test_fighting_bots_score():
	_start({"bots": 8})
	arena.run(30.0)
	assert_gt(arena.get_server_stats().game.kills, 3)


func test_roaming_bots_move_and_never_fire():
	_start({"bots": 8, "bot_mode": "roam"})
	arena.run(10.0)
	assert_eq(arena.get_server_stats().shots, 0)
	assert_gt(arena.get_server_stats().metres_moved, 200.0)


func test_the_autopilot_outlasts_its_magazine():
	_start({"bots": 8, "bot_mode": "roam"})
	var player = arena.add_player()
	player.driver.autopilot = PredictionDriver.AUTOPILOT_FIGHT
	arena.run(40.0)
	assert_gt(arena.get_server_stats().shots, 60)
	assert_gt(player.local_view.player.kills, 0)
