extends GutTest
## What Tickwire logs is in Godot's words, with nothing of Rust in it.

const Duel = preload("fixtures/duel/duel.gd")


class Listener:
	extends Logger
	var entries = []

	func _log_error(function, file, _line, code, _rationale, _editor_notify, error_type, _backtraces):
		if error_type != ERROR_TYPE_SCRIPT:
			entries.append("%s (%s, %s)" % [code, function, file])


## What a mistake logs. The engine follows a refused argument with a script error of its own.
func _logged(mistake, announced):
	for text in announced:
		print("expect-error: ", text)
	var listener = Listener.new()
	OS.add_logger(listener)
	mistake.call()
	OS.remove_logger(listener)
	return "\n".join(listener.entries)


func test_no_rust_function_or_file_follows_an_error_or_a_warning():
	var rules = Duel.virtual_match(self).rules
	var error = _logged(func(): rules.change_level("moon"), ["moon"])
	var warning = _logged(func(): rules.get_markers("moon"), ["moon"])
	for entry in [error, warning]:
		assert_true(entry.ends_with("(Tickwire, addons/tickwire)"), entry)


func test_a_wrong_argument_is_named_in_godots_types():
	var rules = Duel.virtual_match(self).rules
	var mistakes = {
		"NetRules.kick: argument 1 must be of type NetPlayer": func(): rules.kick(self, ""),
		"NetRules.wait: argument 1 must be of type float": func(): rules.wait("long"),
		"NetRules.send_message: argument 2 must be of type Dictionary": func(): rules.send_message("note", []),
		"NetRules.add_node: argument 1 must be of type Node, and not null": func(): rules.add_node(null),
		"NetRules.get_player: function has 1 parameter, but received 0 arguments": func(): rules.get_player(),
	}
	for text in mistakes:
		assert_eq(_logged(mistakes[text], [text, "Invalid call"]), text + " (Tickwire, addons/tickwire)")


func test_a_wrong_property_is_named_in_godots_types():
	var game = Duel.game()
	var mistakes = {
		"Array[NetEntityType]": func(): game.entity_types = [5],
		"PackedStringArray": func(): game.actions = 5,
		"int, and is out of range": func(): game.tick_rate = 1 << 40,
	}
	for text in mistakes:
		assert_string_contains(_logged(mistakes[text], [text, "Invalid assignment"]), "must be of type %s (" % text)
	var entry = 'The entry "yard" of a dictionary is of the wrong type'
	assert_string_contains(_logged(func(): game.levels = {"yard": 5}, [entry]), entry)


func test_a_typed_dictionary_is_no_mistake():
	var data: Dictionary[String, String] = {"text": "typed"}
	var game: NetTestMatch = add_child_autofree(Duel.with(NetTestMatch.new(), {"game": Duel.game()}))
	game.rules_settings = data
	var session := game.add_player()
	session.server_tags = data
	var heard = Duel.record(session.message_received)
	game.rules.send_message("note", data)
	assert_eq(session.send_message("say", data), OK)
	game.run(1.0)
	assert_eq(heard[0][1], {"text": "typed"})
	assert_eq([game.rules.settings, session.server_tags], [{"text": "typed"}, {"text": "typed"}])
