class_name ArenaSetup
extends RefCounted
## Carries the command line's settings over to a session and its game.

const SESSION_PROPERTIES: Dictionary[String, StringName] = {
	"port": &"port",
	"bind": &"bind_address",
	"max-players": &"max_players",
	"level": &"level_name",
	"name": &"player_name",
	"password": &"password",
}
const GAME_PROPERTIES: Dictionary[String, StringName] = {
	"tick-rate": &"tick_rate",
	"snapshot-interval": &"snapshot_interval",
	"rewind": &"max_rewind_ms",
	"budget": &"snapshot_budget",
}
const LINK_PROPERTIES: Dictionary[String, StringName] = {
	"lag": &"lag_ms",
	"jitter": &"jitter_ms",
	"loss": &"loss_percent",
}
const RULES_FLAGS: Array[String] = ["mode", "captures", "bots", "bot-mode", "late-join", "round-seconds"]


## Returns what is wrong with a level or a map that the flags name, or an empty string.
static func apply(flags: ArenaFlags, session: NetSession) -> String:
	var values: Dictionary[String, Variant] = flags.values
	# The loaded resource is shared with whatever else loads it.
	var game: NetGame = session.game.duplicate()
	game.levels = game.levels.duplicate()
	if values.has("level") and not game.levels.has(values.level):
		return "--level must be %s, not '%s'" % [" or ".join(game.levels.keys()), values.level]
	var settings: Dictionary = {"levels": game.levels.keys()}
	if values.has("map"):
		var map: ArenaMapFile = ArenaMapFile.new(values.map, values.get("spawn", Vector3.INF))
		if not map.error.is_empty():
			return map.error
		session.level_name = map.level_name
		game.levels[map.level_name] = map.scene
		settings.levels = [map.level_name]
	for flag: String in RULES_FLAGS.filter(flags.has):
		settings[flag.replace("-", "_")] = values[flag]
	_copy(values, GAME_PROPERTIES, game)
	game.cull_hidden = values.get("cull") == "on"
	session.game = game
	session.rules_settings = session.rules_settings.merged(settings, true)
	session.server_name = values.get("name", session.server_name)
	_copy(values, SESSION_PROPERTIES, session)
	_copy(values, LINK_PROPERTIES, session.transport)
	match values.get("autopilot"):
		"fight":
			session.driver.autopilot = PredictionDriver.AUTOPILOT_FIGHT
		"roam":
			session.driver.autopilot = PredictionDriver.AUTOPILOT_ROAM
	return ""


static func _copy(values: Dictionary[String, Variant], properties: Dictionary[String, StringName], to: Object) -> void:
	for flag: String in properties:
		if values.has(flag):
			to.set(properties[flag], values[flag])
