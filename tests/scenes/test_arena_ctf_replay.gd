extends GutTest
## A flag match's kill cam and recording. It runs in real time, since a match in virtual time has neither.

const GAME = preload("res://godot-project/arena/arena_game.tres")
const Screen = preload("res://godot-project/arena/client/screen.tscn")
const Duel = preload("fixtures/duel/duel.gd")
const Rules = preload("fixtures/replay/ctf_filmed_rules.gd")
const ArenaMatch = preload("arena/arena_match.gd")
const PATIENCE_SECONDS = 90.0


func _carried_flags(session):
	return session.get_views().filter(func(view): return view.type_name == "flag" and view.get_carrier() != null)


func test_a_bot_wins_a_flag_match_whose_kill_cam_and_recording_play():
	var folder = DirAccess.create_temp("ctf")
	var path = folder.get_current_dir().path_join("ctf.replay")
	var settings = {"mode": "ctf", "captures": 1, "bots": 1, "bot_mode": "roam"}
	var game = Duel.with(GAME.duplicate(), {"rules_script": Rules})
	var host = Duel.session(self, game, {"rules_settings": settings, "level_name": "rooftop"})
	Duel.add(host, Duel.with(NetRecorder.new(), {"file": path}))
	var cam = Duel.add(host, NetKillCam.new())
	host.host_private()
	await wait_until(func(): return host.local_view != null, PATIENCE_SECONDS)
	host.local_view.player.is_ready = true
	await wait_until(func(): return cam.playing and _carried_flags(cam.session).size() == 1, PATIENCE_SECONDS)
	var killer = cam.session.get_view(cam.killer_id)
	assert_eq([_carried_flags(cam.session)[0].get_carrier(), killer.player.team], [killer, CtfTeams.RED])
	await wait_until(func(): return host.match_fields.is_intermission, PATIENCE_SECONDS)
	var won_at = host.clock.tick
	await wait_until(func(): return host.clock.tick > won_at + 30, PATIENCE_SECONDS)
	host.leave()

	var viewer = Duel.session(self, GAME)
	var replay = Duel.add(viewer, NetReplay.new())
	assert_eq(replay.open(path), OK)
	var screen = add_child_autofree(Duel.with(Screen.instantiate(), {"session": viewer, "replay": replay}))
	var capture = replay.get_markers().back()
	assert_eq(capture.label, "Bot 1 captured the flag")
	replay.seek(capture.seconds - 1.5)
	await wait_until(func(): return _carried_flags(viewer).size() == 1, PATIENCE_SECONDS)
	var flag = _carried_flags(viewer)[0]
	assert_lt(flag.global_position.distance_to(viewer.get_view(capture.player_id).position), 1.5)
	assert_eq([flag.side, viewer.match_fields.red_score], [CtfTeams.BLUE, 0])
	await wait_until(func(): return screen.get_node("%Banner").text == "Red wins the round", PATIENCE_SECONDS)
	assert_string_contains(ArenaMatch.text_in(screen.get_node("%KillFeed")), "Bot 1 captured the blue flag")
	assert_eq([viewer.match_fields.red_score, replay.problem], [1, ""])
