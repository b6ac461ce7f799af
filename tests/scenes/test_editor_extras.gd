extends GutTest
## What the editor hands to a running game: the project's simulated link, and scripts made from the templates.

const Duel = preload("fixtures/duel/duel.gd")
const Templates = preload("res://addons/tickwire/editor/script_templates.gd")
const Rules = preload("res://addons/tickwire/editor/templates/NetRules/rules.gd")
const Ability = preload("res://addons/tickwire/editor/templates/NetAbility/ability.gd")
const LAG = "tickwire/debug/lag_ms"


func after_each():
	ProjectSettings.set_setting(LAG, null)


func _settles_between(session, low, high):
	var is_there = func():
		var stats = session.get_client_stats()
		return stats.get("snapshots", 0) > 20 and stats.rtt_ms > low and stats.rtt_ms < high
	await wait_until(is_there, 20)
	assert_between(session.get_client_stats().rtt_ms, low, high)


func test_the_projects_lag_reaches_a_host_and_its_guest_once_each():
	ProjectSettings.set_setting(LAG, 300)
	var host = Duel.session(self)
	host.host()
	var guest = Duel.session(self)
	guest.join(host.listening_address)
	await _settles_between(host, 280.0, 550.0)
	await _settles_between(guest, 280.0, 550.0)


func test_a_scripts_own_link_and_a_test_match_ignore_the_projects():
	ProjectSettings.set_setting(LAG, 1000)
	var host = Duel.session(self)
	host.transport.lag_ms = 50.0
	host.host_private()
	await _settles_between(host, 40.0, 900.0)
	var game = Duel.virtual_match(self)
	var player = game.add_player()
	game.run(3.0)
	assert_eq(player.state, NetSession.STATE_PLAYING)
	assert_lt(player.get_client_stats().rtt_ms, 100.0)


func test_a_bad_setting_is_reported_and_the_match_starts():
	ProjectSettings.set_setting(LAG, "slow")
	print("expect-error: tickwire/debug/lag_ms is not a number")
	assert_eq(Duel.session(self).host_private(), OK)


func test_the_templates_pass_the_server_check_and_play():
	print("expect-error: there is no marker group")
	var described = Duel.game(Rules)
	described.entity_types[0].abilities.assign([Ability.new()])
	var game = Duel.virtual_match(self, described)
	var shooter = game.add_player()
	var target = game.add_player()
	game.run(1.0)
	var victim = game.rules.get_entity(target.local_player_id)
	victim.teleport(Transform3D(Basis.IDENTITY, Vector3(0, 0, -5)))
	game.run(1.0)
	Duel.tap(shooter, "fire")
	game.run(0.5)
	assert_false(victim.alive)
	Duel.tap(shooter, "alt_fire")
	game.run(0.2)
	assert_gt(game.rules.get_entity(shooter.local_player_id).position.y, 0.2)
	game.run(3.0)
	assert_true(victim.alive)


func test_installing_templates_mends_our_own_and_spares_the_users():
	var folder = DirAccess.create_temp("templates")
	var path = folder.get_current_dir().path_join("NetRules/tickwire_rules.gd")
	Templates.install(folder.get_current_dir())
	var ours = FileAccess.get_file_as_string(path)
	assert_string_contains(ours, "extends _BASE_")
	for case in [[ours + "# Of an older version.\n", ours], ["# Mine now.\n", "# Mine now.\n"]]:
		FileAccess.open(path, FileAccess.WRITE).store_string(case[0])
		Templates.install(folder.get_current_dir())
		assert_eq(FileAccess.get_file_as_string(path), case[1])
