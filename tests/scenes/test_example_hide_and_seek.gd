extends GutTest
## The hide-and-seek example's rules, in virtual time on a slow link.

const GAME = preload("res://godot-project/examples/hide_and_seek/game.tres")

var game
var ada
var ben
var cy


func before_each():
	game = NetTestMatch.new()
	game.game = GAME
	game.lag_ms = 100
	game.rules_settings = {"gathering": 4.0, "hiding": 4.0, "seeking": 12.0, "result": 2.0}
	add_child_autofree(game)
	ada = game.add_player("Ada")
	ben = game.add_player("Ben")
	cy = game.add_player("Cy")


func _phase_seen_by(session):
	return session.match_fields.phase


func _reach(phase, session = ben):
	assert_true(game.run_until(func(): return _phase_seen_by(session) == phase, 30.0), "phase %d" % phase)
	game.run(0.5)


func _entity(session):
	return game.rules.get_entity(session.local_player_id)


func _put(session, place):
	_entity(session).teleport(Transform3D(Basis.IDENTITY, place))
	game.run(0.5)


func _seeks(character):
	return character.player.team == HideAndSeekRules.SEEKERS


func _scores(session):
	return session.get_players().map(func(player): return player.score)


func _seen(session, field):
	return session.get_views().map(func(view): return view.get(field))


func _run_into(seeker, hider):
	_put(hider, Vector3(0, 0, 10))
	_put(seeker, Vector3(0, 0, 14))
	seeker.driver.look_toward(Vector3(0, 1.5, 10))
	seeker.driver.direction = Vector2(0, 1)
	assert_true(game.run_until(func(): return _seeks(hider.local_view), 3.0))
	seeker.driver.direction = Vector2.ZERO
	game.run(0.3)


func test_the_seeker_can_neither_move_nor_learn_where_the_others_hide():
	_reach(HideAndSeekRules.Phase.HIDING)
	assert_eq(cy.get_views().map(_seeks), [true, false, false])
	var start = _entity(ben).position
	ada.driver.direction = Vector2(0, 1)
	ben.driver.direction = Vector2(0, 1)
	game.run(1.0)
	assert_lt(_entity(ada).position.length(), 0.1)
	assert_gt(_entity(ben).position.distance_to(start), 2.0)
	assert_eq([_seen(ada, "relevant"), _seen(cy, "relevant")], [[true, false, false], [true, true, true]])
	_put(cy, Vector3(0.9, 0, 0))
	assert_false(_seeks(_entity(cy)), "nobody is found before the search")
	_put(cy, Vector3(0, 0, 15))
	_reach(HideAndSeekRules.Phase.SEEKING)
	assert_eq(_seen(ada, "relevant"), [true, true, true])
	assert_gt(_entity(ada).position.length(), 1.0)


func test_a_found_hider_seeks_too_and_the_next_player_seeks_next():
	var heard = []
	cy.message_received.connect(func(_name, data, _sender): heard.append(data))
	_reach(HideAndSeekRules.Phase.SEEKING)
	_run_into(ada, ben)
	assert_eq([heard, _phase_seen_by(cy)], [[{"seeker": "Ada", "hider": "Ben"}], HideAndSeekRules.Phase.SEEKING])
	_put(ada, Vector3.ZERO)
	_run_into(ben, cy)
	assert_eq([_phase_seen_by(ada), _scores(ada)], [HideAndSeekRules.Phase.SEEKERS_WON, [1, 1, 0]])
	_reach(HideAndSeekRules.Phase.HIDING)
	assert_eq(ada.get_views().map(_seeks), [false, true, false])


func test_a_hedge_or_a_plank_keeps_a_hider_safe_until_the_time_is_up():
	_reach(HideAndSeekRules.Phase.SEEKING)
	for wall in [[Vector3(-10, 0, -7), 0.5], [Vector3(14.5, 0, -10), 0.4]]:
		_put(ben, wall[0] + Vector3.FORWARD * (wall[1] + 0.42))
		_put(ada, wall[0] + Vector3.BACK * 2.0)
		ada.driver.direction = Vector2(0, 1)
		game.run(1.0)
		ada.driver.direction = Vector2.ZERO
		assert_lt(_entity(ada).position.distance_to(_entity(ben).position), 2.0)
	_reach(HideAndSeekRules.Phase.HIDERS_WON)
	assert_eq(_scores(ada), [0, 2, 2])


func test_a_late_joiner_watches_a_seeker_and_plays_in_the_next_round():
	ben.local_view.colour = Color.RED
	_reach(HideAndSeekRules.Phase.HIDING)
	var late = game.add_player("Di")
	game.run(0.5)
	assert_eq(
		[late.local_view, late.watched_player_id, _phase_seen_by(late)],
		[null, ada.local_player_id, HideAndSeekRules.Phase.HIDING]
	)
	assert_eq(_seen(late, "relevant"), [true, false, false])
	assert_eq(_seen(late, "colour"), [Color.WHITE, Color.WHITE, Color.WHITE])
	_reach(HideAndSeekRules.Phase.SEEKING)
	game.run(0.5)
	assert_eq(_seen(late, "colour"), [Color.WHITE, Color.RED, Color.WHITE])
	_run_into(ada, ben)
	ada.leave()
	game.run(1.0)
	assert_eq([late.local_view, late.watched_player_id], [null, ben.local_player_id])
	_reach(HideAndSeekRules.Phase.HIDING)
	assert_eq([_seeks(late.local_view), late.watched_player_id], [false, 0])


func test_a_round_ends_when_a_side_leaves_and_a_lone_player_waits():
	_reach(HideAndSeekRules.Phase.HIDING)
	ada.leave()
	_reach(HideAndSeekRules.Phase.HIDERS_WON)
	_reach(HideAndSeekRules.Phase.HIDING)
	cy.leave()
	_reach(HideAndSeekRules.Phase.SEEKERS_WON)
	_reach(HideAndSeekRules.Phase.GATHERING)
	game.run(6.0)
	assert_eq(
		[_phase_seen_by(ben), ben.local_view.alive, _seeks(ben.local_view)],
		[HideAndSeekRules.Phase.GATHERING, true, false]
	)
	game.add_player("Di")
	_reach(HideAndSeekRules.Phase.HIDING)
