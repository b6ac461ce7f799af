extends Control
## Each team's score and where its flag is, what a carrier should do, and the news of the flags.

## What the HUD says of each [enum CtfFlag.State].
const STATES: Array[String] = ["HOME", "TAKEN", "DROPPED"]

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session
@onready var _round: ArenaTypes.MatchFields = _session.match_fields


func _ready() -> void:
	_session.message_received.connect(_on_message)


func _process(_delta: float) -> void:
	visible = _round.has_teams and not _round.is_lobby
	if not visible:
		return
	%RedScore.text = str(_round.red_score)
	%BlueScore.text = str(_round.blue_score)
	var is_carrying: bool = false
	var are_both_out: bool = true
	for view: NetView3D in _session.get_views():
		var flag: ArenaTypes.FlagView3D = view as ArenaTypes.FlagView3D
		if flag != null:
			(%RedFlag if flag.side == CtfTeams.RED else %BlueFlag).text = STATES[flag.state]
			is_carrying = is_carrying or (_screen.subject != null and flag.get_carrier() == _screen.subject)
			are_both_out = are_both_out and flag.state != CtfFlag.State.HOME
	%Errand.visible = is_carrying and not _round.is_intermission
	%Errand.text = "You have the flag. " + ("Yours must be home to score" if are_both_out else "Take it to your base")


func _on_message(message: StringName, data: Dictionary, _sender_id: int) -> void:
	if message != &"flag_news":
		return
	var flag: String = "%s flag" % CtfTeams.NAMES[data.side].to_lower()
	var texts: Array[String] = [_screen.name_of(data.player), data.event + " the", flag]
	var colors: Array[Color] = [
		_screen.color_of(data.player), Color.WHITE, ArenaPalette.of_team(data.side).lightened(0.25)
	]
	if data.player == 0:
		texts = ["The", flag, "was " + data.event]
		colors = [Color.WHITE, colors[2], Color.WHITE]
	%KillFeed.add_parts(texts, colors)
	%Sounds.play(data.event)
