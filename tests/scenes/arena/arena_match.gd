extends NetTestMatch
## The demo's real game in virtual time, with the moves that its tests share.

const GAME = preload("res://godot-project/arena/arena_game.tres")
const SCREEN = preload("res://godot-project/arena/client/screen.tscn")
## Two places on the foundry's floor, 8 m apart with nothing between them.
const NEAR = Vector3(-15, 0.05, -3)
const FAR = Vector3(-15, 0.05, 5)
const CHEST = Vector3(0, 1.25, 0)


func _init():
	game = GAME
	lag_ms = 60


## The server's copy of a player's character.
func soldier(session):
	return rules.get_entity(session.local_player_id)


## Teleports a player's character, and waits until every machine shows it there.
func put(session, at, yaw = 0.0):
	soldier(session).teleport(Transform3D(Basis(Vector3.UP, yaw), at))
	run(0.5)


## Adds two players, the first of whom aims at the second's chest.
func duel():
	var shooter = add_player("Shooter")
	var target = add_player("Target")
	put(shooter, NEAR, PI)
	put(target, FAR)
	shooter.driver.look_toward(FAR + CHEST)
	return [shooter, target]


## Starts capture the flag, and adds a player to each team named, all ready. Returns them once the round has begun.
func flag_match(teams, settings = {}):
	rules_settings = settings.merged({"mode": "ctf"})
	var players = []
	for team in teams:
		players.append(add_player("Player %d" % (players.size() + 1)))
		players.back().send_message("choose_team", {"side": team})
	for player in players:
		me(player).is_ready = true
	run_until(func(): return not rules.match_fields.is_lobby, 10.0)
	run(0.5)
	return players


func me(session):
	return session.get_player(session.local_player_id)


func views_of(session, type_name):
	return session.get_views().filter(func(view): return view.type_name == type_name)


func hold(session, action, seconds):
	session.driver.set_button(action, true)
	run(seconds)
	session.driver.set_button(action, false)


func tap(session, action, then_seconds = 0.4):
	hold(session, action, 0.04)
	run(then_seconds)


func draw_launcher(session):
	session.driver.weapon_slot = 1
	run(0.5)


## The data of each such message that the session gets from now on.
func inbox(session, message):
	var received = []
	session.message_received.connect(
		func(kind, data, _sender_id):
			if kind == message:
				received.append(data)
	)
	return received


func barriers(session):
	return views_of(session, "barrier")


## Gives a player the demo's camera, HUD and effects.
func open_screen(session, settings = ArenaSettings.new()):
	var screen = SCREEN.instantiate()
	screen.session = session
	screen.settings = settings
	add_child(screen)
	session.driver.use_devices = false
	return screen


## The text of every label under a node.
static func text_in(node):
	return " ".join(node.find_children("*", "Label", true, false).map(func(label): return label.text))
