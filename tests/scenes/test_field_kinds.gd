extends GutTest
## Vectors, rotations, references, lists and records, and the fields of players and of the match, as scripts use them.

const Duel = preload("fixtures/duel/duel.gd")
const Parts = preload("fixtures/describing/parts.gd")

var _match
var _rules
var _anna
var _ben
var _soldier


func _list(title, item, settings = {}):
	return Duel.field(title, NetField.KIND_LIST, settings.merged({"children": [item]}))


func _game():
	var game = Duel.game()
	var kills = Duel.field("kills", NetField.KIND_INT, {"max_value": 50})
	var title = Duel.field("title", NetField.KIND_STRING, {"default_value": "none"})
	var entity = Duel.field("target", NetField.KIND_ENTITY)
	var fields = [
		entity,
		Duel.field("stick", NetField.KIND_VECTOR2),
		Duel.field("turret", NetField.KIND_ROTATION, {"blending": NetField.BLEND_LINEAR}),
		Duel.field("stats", NetField.KIND_RECORD, {"children": [kills, title], "default_value": {"kills": 1}}),
		Duel.field("seal", NetField.KIND_BYTES),
		_list("items", Duel.field("", NetField.KIND_STRING), {"max_length": 3, "default_value": ["map"]}),
		_list("friends", entity),
	]
	game.entity_types[0].fields.append_array(fields)
	game.command_fields.append(Duel.field("lean", NetField.KIND_VECTOR2))
	game.player_fields = [
		Duel.field("score", NetField.KIND_INT),
		Duel.field("is_ready", NetField.KIND_BOOL, {"owner_writes": true}),
		_list("cards", kills, {"audience": NetField.AUDIENCE_DETAIL}),
	]
	game.match_fields = [Duel.field("wave", NetField.KIND_INT, {"default_value": 1}), entity]
	game.messages.append(Duel.message("point", NetMessage.ROUTE_PASSED_ON, fields.slice(0, 3)))
	return game


func before_each():
	_match = Duel.virtual_match(self, _game())
	_rules = _match.rules
	_anna = _match.add_player("Anna")
	_ben = _match.add_player("Ben")
	_match.run(1.0)
	_soldier = _rules.get_entity(_anna.local_player_id)


func _seen():
	_match.run(0.5)
	return _ben.get_view(_anna.local_player_id)


func test_each_kind_starts_at_its_default_and_reaches_a_view():
	var view = _seen()
	assert_eq([view.target, view.stick, view.turret], [null, Vector2.ZERO, Quaternion.IDENTITY])
	assert_eq([view.items, view.stats], [["map"], {"kills": 1, "title": "none"}])
	_soldier.stick = Vector2(0.5, -2)
	_soldier.turret = Quaternion(Vector3.RIGHT, 1.0)
	_soldier.target = _soldier
	_soldier.stats = {"kills": 900}
	_seen()
	assert_eq([view.stick, view.target, _soldier.target], [Vector2(0.5, -2), view, _soldier])
	assert_almost_eq(view.turret.angle_to(Quaternion(Vector3.RIGHT, 1.0)), 0.0, 0.002)
	assert_eq(view.stats, {"kills": 50, "title": "none"})


func test_a_list_a_record_and_bytes_can_be_changed_in_place_on_the_server():
	var heard = Duel.record(_seen().field_changed)
	_soldier.items.append("key")
	_soldier.stats.kills += 1
	_soldier.stats.kills += 1
	_soldier.seal.append(7)
	var kept = _soldier.items
	assert_eq([kept, _soldier.stats.kills], [["map", "key"], 3])
	var view = _seen()
	assert_eq([view.items, view.stats.kills, view.seal], [["map", "key"], 3, PackedByteArray([7])])
	assert_true([&"items", ["map", "key"]] in heard)
	assert_eq([kept.is_read_only(), view.items.is_read_only(), view.stats.is_read_only()], [true, true, true])


func test_a_list_past_its_bound_is_refused_by_name_and_keeps_what_fitted():
	print('expect-error: "items": it takes up to 3 items, and got 4')
	_soldier.items = ["a", "b", "c", "d"]
	assert_eq(_soldier.items, ["map"])
	print('expect-error: NetEntity "soldier": "items": it takes up to 3 items, and got 5')
	for item in ["a", "b", "c", "d"]:
		_soldier.items.append(item)
	assert_eq(_seen().items, ["map", "a", "b"])
	_soldier.items.append("e")
	_soldier.items.pop_front()
	assert_eq(_seen().items, ["a", "b", "e"], "it may pass its bound within a tick")


func test_a_value_that_does_not_fit_says_where():
	var typed: Dictionary[String, int] = {"kills": 4}
	for bad in [
		["items", ["a", 5], "at [1]: it takes a String"],
		["items", typed, "it takes an Array"],
		["stats", {"kils": 1}, 'there is no field "kils"'],
		["target", _rules, "it takes a NetEntity"],
		["turret", Quaternion(0, 0, 0, 0), "it takes a finite Quaternion"],
		["stick", Vector2(NAN, 0), "it takes a finite Vector2"],
	]:
		var before = var_to_str(_soldier.get(bad[0]))
		print('expect-error: "%s": %s' % [bad[0], bad[2]])
		_soldier.set(bad[0], bad[1])
		assert_eq(var_to_str(_soldier.get(bad[0])), before)
	_soldier.stats = typed
	assert_eq(_seen().stats.kills, 4)


func test_a_reference_is_null_once_despawned_though_its_id_is_used_again():
	var other = _rules.get_entity(_ben.local_player_id)
	var player = other.player
	_soldier.target = other
	_soldier.friends.append(other)
	assert_eq([_seen().target, _seen().friends], [_ben.local_view, [_ben.local_view]])
	var heard = Duel.record(_seen().field_changed)
	assert_eq(_soldier.friends, [other])
	other.despawn()
	_rules.spawn_character(player, "soldier", Transform3D.IDENTITY)
	assert_eq([_soldier.target, _soldier.friends], [null, [null]])
	assert_eq([_seen().target, _seen().friends], [null, [null]])
	assert_true([&"target", null] in heard)


func test_a_list_survives_an_entity_of_it_being_freed():
	var crates = [1, 2].map(func(each): return _rules.spawn("crate", Transform3D(Basis(), Vector3(9 * each, 0, 0))))
	_soldier.friends.append_array(crates)
	crates[0].free()
	crates[1].despawn()
	assert_eq(_soldier.friends.filter(is_instance_valid), [])
	assert_eq(_seen().friends, [null, null])


func test_an_ability_reads_a_commands_vector_and_predicts_a_rotation():
	var game = _game()
	var lines = [
		"extends NetAbility",
		"func _command(me, cmd):",
		"\tme.stick = cmd.lean",
		"\tme.turret *= Quaternion(Vector3.UP, cmd.lean.x * cmd.delta)",
	]
	game.entity_types[0].abilities.append(Parts.compiled(lines).new())
	var running = Duel.virtual_match(self, game, {"lag_ms": 100})
	var player = running.add_player()
	running.run(2.0)
	var corrections = player.get_client_stats().corrections
	player.driver.set_command_field("lean", Vector2(1, 0.5))
	running.run(1.0)
	assert_eq([player.local_view.stick, player.get_client_stats().corrections], [Vector2(1, 0.5), corrections])
	assert_almost_eq(player.local_view.turret.get_angle(), 1.0, 0.05)


func test_a_watcher_hears_the_first_value_and_a_view_that_comes_later():
	var guard = _rules.spawn("soldier", Transform3D(Basis(), Vector3(9, 0, 0)))
	guard.target = _rules.spawn("crate", Transform3D(Basis(), Vector3(20, 0, 0)))
	var heard = []
	var watch = func(view):
		if view.entity_id == guard.entity_id:
			view.watch_field("target", func(target): heard.append(target))
			view.watch_field("health", func(health): heard.append(health))
	_ben.view_spawned.connect(watch)
	_match.run(0.5)
	guard.health = 40
	_match.run(0.5)
	assert_eq(heard, [null, 100, _ben.get_view(guard.target.entity_id), 40])
	print('expect-error: there is no field "helth"')
	_ben.local_view.watch_field("helth", func(_value): pass)


func test_a_message_names_a_view_for_players_and_an_entity_for_the_rules_but_nothing_hidden():
	var heard = Duel.record(_ben.message_received)
	_anna.send_message("point", {"target": _anna.local_view, "stick": Vector2.ONE})
	var view = _seen()
	assert_eq([heard[0][1].target, heard[0][1].stick, _rules.heard[-1][3].target], [view, Vector2.ONE, _soldier])
	_soldier.team_only = true
	_rules.send_message("point", {"target": _soldier})
	_seen()
	assert_null(heard[1][1].target)


func test_the_fields_of_players_and_the_match_outlast_a_level_and_signal_on_both_ends():
	var player = _soldier.player
	var seen = _ben.get_player(player.id)
	var waves = []
	_ben.match_fields.watch_field("wave", func(wave): waves.append(wave))
	var heard = [Duel.record(seen.field_changed), Duel.record(player.field_changed)]
	player.score += 5
	player.team = 3
	player.cards.append(9)
	_rules.match_fields.wave += 1
	_rules.match_fields.target = _soldier
	_anna.get_player(player.id).is_ready = true
	assert_eq([_soldier.team, _seen()], [3, _ben.match_fields.target])
	_rules.change_level("field")
	_match.run(3.0)
	assert_eq([seen.score, seen.team, seen.is_ready, seen.cards, waves], [5, 3, true, [], [1, 2]])
	assert_eq([_anna.get_player(player.id).cards, _rules.get_entity(player.id).team], [[9], 3])
	assert_eq([_rules.match_fields.target, _ben.match_fields.target], [null, null])
	for end in heard:
		assert_true([&"score", 5] in end and [&"team", 3] in end and [&"is_ready", true] in end)
	_anna.leave()
	_match.run(1.0)
	assert_eq([player.score, seen.score], [5, 5], "a player who has left keeps its last values")


func test_a_client_reads_pings_and_the_matchs_defaults_but_cannot_set_them():
	var slow = _match.add_player("Slow")
	slow.transport.lag_ms = 200
	_match.run(6.0)
	assert_between(_anna.get_player(slow.local_player_id).ping_ms, 180, 250)
	assert_eq(Duel.session(self, _game()).match_fields.wave, 1)
	print('expect-error: only the server may set "wave"')
	_anna.match_fields.wave = 9
	print('expect-error: only the server may set "team"')
	_anna.get_player(_anna.local_player_id).team = 9


func test_a_field_that_cannot_be_is_refused_by_name():
	for bad in [
		["player_fields", Duel.field("team", NetField.KIND_INT), 'player field "team": NetPlayer already has'],
		["match_fields", Duel.field("a", NetField.KIND_INT, {"owner_writes": true}), 'field "a": a match has no owner'],
		["command_fields", Duel.field("a", NetField.KIND_ENTITY), 'field "a": commands cannot carry'],
		["match_fields", _list("a", Duel.field("", 1), {"max_length": 99999}), 'field "a": it can reach'],
	]:
		var game = Duel.game()
		game.get(bad[0]).append(bad[1])
		print("expect-error: " + bad[2])
		assert_ne(Duel.session(self, game).host_private(), OK)


func test_a_resource_shows_its_name_unless_it_has_a_label_of_its_own():
	var game = _game()
	var type = game.entity_types[0]
	var labelled = Duel.with(NetField.new(), {"resource_name": "Mine", "field_name": "other"})
	type.fields[0].field_name = "life"
	var all = [type, type.fields[0], type.weapons[0], game.messages[0], labelled]
	assert_eq(all.map(func(each): return each.resource_name), ["soldier", "life", "rifle", "say", "Mine"])
