extends GutTest
## A game's own predicted logic.

const Duel = preload("fixtures/duel/duel.gd")
const Blink = preload("fixtures/duel/blink.gd")
const Fickle = preload("fixtures/duel/fickle_ability.gd")


func _game_with(ability):
	var game = Duel.game()
	game.entity_types[0].abilities.assign([ability])
	return game


func test_a_dash_at_200_ms_is_instant_plays_once_and_needs_no_correction():
	var game = Duel.virtual_match(self, Duel.with(Duel.game(), {"check_abilities": true}), {"lag_ms": 200})
	var dasher = game.add_player()
	var watcher = game.add_player()
	var effects = [dasher.local_view.effect, watcher.get_view(2).effect].map(Duel.record)
	dasher.driver.set_command_field("boost", 20)
	Duel.tap(dasher, "dash")
	game.run(0.04)
	assert_gt(dasher.local_view.velocity.length(), 15.0)
	assert_eq(effects[0].size(), 1)
	# Another field changes meanwhile, which makes the client replay the dash.
	game.rules.get_entity(2).health = 50
	game.run(0.4)
	Duel.tap(dasher, "dash")
	game.run(1.0)
	assert_eq(effects.map(func(heard): return heard.size()), [1, 1])
	var stats = dasher.get_client_stats()
	assert_eq([stats.corrections, stats.max_prediction_error_m], [1, 0.0], "the one correction is of the health")
	assert_eq(dasher.local_view.cooldown, 0.0)
	assert_lt(game.rules.get_entity(2).position.z, -3.0)


func test_an_effect_that_the_server_does_not_bear_out_is_cancelled():
	var game = Duel.virtual_match(self, null, {"lag_ms": 200})
	var dasher = game.add_player()
	var cancelled = Duel.record(dasher.local_view.effect_cancelled)
	game.rules.get_entity(2).cooldown = 2.0
	Duel.tap(dasher, "dash")
	game.run(1.0)
	assert_eq(cancelled, [[&"dash"]])
	assert_almost_eq(dasher.local_view.position.z, 0.0, 0.001)


func test_the_rules_can_emit_an_effect_too():
	var game = Duel.virtual_match(self)
	var effects = Duel.record(game.add_player().local_view.effect)
	game.rules.get_entity(2).emit_effect(&"cheer")
	game.run(0.3)
	assert_eq(effects.map(func(heard): return heard[0]), [&"cheer"])


func test_an_ability_sweeps_and_slides_against_a_structure():
	var game = Duel.virtual_match(self, _game_with(Blink.new()), {"lag_ms": 100})
	var blinker = game.add_player()
	game.rules.spawn(&"crate", Transform3D(Basis(), Vector3(0, 0, -5)))
	game.run(0.5)
	Duel.tap(blinker, "dash")
	game.run(0.5)
	assert_almost_eq(game.rules.get_entity(2).position.z, -3.6, 0.01)
	assert_eq([blinker.local_view.health, blinker.get_client_stats().corrections], [1, 0])


func test_check_mode_names_the_field_that_an_ability_cannot_predict():
	var game = Duel.virtual_match(self, Duel.with(_game_with(Fickle.new()), {"check_abilities": true}))
	print('expect-error: left "health" different')
	game.rules.add_bot("Bot", NetRules.BOT_IDLE)
	game.run(0.5)
	assert_eq(game.rules.get_entities().size(), 1)
