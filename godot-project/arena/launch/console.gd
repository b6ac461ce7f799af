class_name ArenaConsole
extends Node
## What the demo adds to a dedicated server's console: the command [code]bots[/code], and each round's result.
##
## It lives on the main thread, so it and the rules reach each other only through calls with plain data.

const MAX_BOTS: int = 512

@onready var _session: NetSession = get_parent()
@onready var _dedicated: NetDedicated = $"../Dedicated"


func _ready() -> void:
	_dedicated.add_command("bots", "COUNT: adds or removes bots until there are so many", _set_bots)
	_session.rules_settings["console"] = str(_session.get_path_to(self))


## The rules call this.
func announce_round(level: String, winner: String) -> void:
	if _session.state == NetSession.STATE_SERVING:
		print("round on %s: %s" % [level, "a draw" if winner.is_empty() else JSON.stringify(winner) + " won"])


func _set_bots(text: String) -> String:
	if not text.is_valid_int() or text.length() > 3 or int(text) < 0 or int(text) > MAX_BOTS:
		return "give a count of bots, from 0 to %d" % MAX_BOTS
	return "there are %s bots" % await _session.call_rules("set_bot_count", [int(text)])
