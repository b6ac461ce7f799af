extends GutTest
## The example with cars and a ball: its rules and bots in virtual time, and its main scene on real sockets.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")
const FOLDER = "res://godot-project/examples/kickoff/"
const GAME = preload("res://godot-project/examples/kickoff/game.tres")
const Main = preload("res://godot-project/examples/kickoff/main.tscn")


func _match(bots):
	seed(1)
	return Duel.virtual_match(self, GAME, {"rules_settings": {"bots": bots}, "lag_ms": 100})


func test_its_scripts_come_to_under_150_lines():
	var lines = 0
	for file in DirAccess.get_files_at(FOLDER):
		if file.ends_with(".gd"):
			lines += FileAccess.get_file_as_string(FOLDER + file).count("\n")
	assert_between(lines, 100, 149)


func test_a_player_drives_the_ball_into_the_goal_and_the_teams_line_up_again():
	var game = _match(0)
	var session = game.add_player()
	var car = game.rules.cars.values()[0]
	car.teleport(Things.at(0, 0.7, 5))
	game.rules.ball.teleport(Things.at(0, 1.3, 20))
	session.driver.direction = Vector2(0, 1)
	session.driver.set_button("fire", true)
	assert_true(game.run_until(func(): return session.match_fields.banner == "GOAL!", 6.0))
	assert_eq([session.match_fields.blue, session.match_fields.orange], [1, 0])
	assert_true(game.run_until(func(): return game.rules.match_fields.banner == "", 3.0))
	assert_lt(car.position.z, -15.0)
	assert_almost_eq(game.rules.ball.position.z, 0.0, 0.1)


func test_a_car_jumps_and_rights_itself():
	var game = _match(0)
	var session = game.add_player()
	var car = game.rules.cars.values()[0]
	game.run(1.0)
	Duel.tap(session, "jump")
	assert_true(game.run_until(func(): return car.position.y > 1.8, 1.0))
	car.teleport(Transform3D(Basis(Vector3.BACK, PI), Vector3(10, 0.5, 10)))
	game.run(4.0)
	assert_gt(car.basis.y.y, 0.95)


func test_bots_score_by_themselves():
	var game = _match(4)
	var score = game.rules.match_fields
	assert_true(game.run_until(func(): return score.blue + score.orange >= 2, 150.0))


func test_a_player_takes_a_bots_place_and_gives_it_back():
	var game = _match(4)
	game.run(0.5)
	var session = game.add_player()
	game.run(0.5)
	var places = func(): return game.rules.cars.values().map(func(car): return car.place)
	assert_eq([session.get_players().size(), places.call()], [4, [1, 2, 3, 0]])
	session.leave()
	game.run(1.0)
	assert_eq([game.rules.get_players().size(), places.call()], [4, [1, 2, 3, 0]])


func test_the_round_ends_with_a_winner_and_starts_anew():
	var game = _match(0)
	var score = game.rules.match_fields
	score.orange = 2
	game.rules.start_round_clock(0.1)
	game.run(0.5)
	assert_eq(score.banner, "Orange wins!")
	game.run(3.0)
	assert_eq([score.banner, score.orange], ["", 0])
	assert_gt(game.rules.round_seconds_left, 170.0)


func test_one_hosts_and_another_joins_and_drives():
	var mains = []
	for index in 2:
		var main = Main.instantiate()
		Duel.with(main.get_node("Session"), {"bind_address": "127.0.0.1", "port": 0})
		mains.append(add_child_autofree(main))
	var guest = mains[1].session
	mains[0].session.host()
	guest.join(mains[0].session.listening_address)
	await wait_until(func(): return mains[1].get_node("%Clock").text != "", 20)
	guest.driver.direction = Vector2(0, 1)
	var car = guest.get_view(guest.driver.steered_id)
	assert_true(await wait_until(func(): return car.velocity.length() > 5.0, 20))
	assert_eq([mains[1].get_node("Browser").visible, mains[1].get_node("Hud").visible], [false, true])
	assert_between(mains[1].get_node("Camera").position.distance_to(car.position), 2.0, 11.0)
