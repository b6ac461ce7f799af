extends GutTest
## The names of players and of levels, as the other end reads them.

const Duel = preload("fixtures/duel/duel.gd")
const NamingRules = preload("fixtures/duel/naming_rules.gd")
const LONG_NAME = "श्रीनिवास रामानुजन अय्यंगार"
const SAVED = "user://test_names.tres"


func after_each():
	DirAccess.remove_absolute(SAVED)


func _names(given, settings = {}):
	var game = Duel.virtual_match(self, Duel.game(NamingRules), {"rules_settings": settings})
	var watcher = game.add_player("Watcher")
	game.add_player(given)
	return watcher.get_players().slice(1).map(func(player): return player.name)


func _reloaded():
	return ResourceLoader.load(SAVED, "", ResourceLoader.CACHE_MODE_IGNORE)


func test_a_name_in_any_script_arrives_whole():
	for given in [LONG_NAME, "東".repeat(48), "👩\u200d🚀"]:
		assert_eq(_names(given), [given])
	assert_eq(_names("Ann", {"rename": LONG_NAME}), [LONG_NAME, LONG_NAME])
	assert_eq(_names("a".repeat(60)), ["a".repeat(48)])


func test_a_name_that_shows_as_nothing_gets_the_fallback():
	for blank in ["", "\u200b\u3164", "\u2800 \u2800"]:
		assert_eq(_names(blank), ["Player 3"])
		assert_eq(_names("Ann", {"rename": blank}), ["Ann", "Bot 1"])


func test_a_client_reads_the_name_of_its_level():
	var game = Duel.virtual_match(self)
	var client = game.add_player()
	var loaded = []
	client.level_loaded.connect(func(_level): loaded.append(client.level_name))
	assert_eq(client.level_name, "yard")
	game.rules.change_level("field")
	game.run(1.0)
	assert_eq(loaded, ["field"])
	client.leave()
	assert_eq(client.level_name, "")


func test_a_saved_game_keeps_the_order_of_its_levels():
	ResourceSaver.save(Duel.game(), SAVED)
	assert_eq(_reloaded().levels.keys(), ["yard", "field"])
	assert_eq(_reloaded().duplicate(true).levels.keys(), ["yard", "field"])
	assert_eq(Duel.virtual_match(self, _reloaded()).rules.level_name, "yard")


func test_a_game_that_was_saved_without_the_order_starts_where_it_did_and_goes_on_doing_so():
	ResourceSaver.save(Duel.game(), SAVED)
	var lines = Array(FileAccess.get_file_as_string(SAVED).split("\n"))
	lines = lines.filter(func(line): return not line.begins_with("level_order"))
	NetFiles.save(SAVED, "\n".join(lines).to_utf8_buffer())
	assert_eq(_reloaded().levels.keys(), ["field", "yard"])
	ResourceSaver.save(_reloaded(), SAVED)
	assert_eq(Duel.virtual_match(self, _reloaded()).rules.level_name, "field")
