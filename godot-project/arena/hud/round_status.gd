extends Control
## The round clock, and the banner that says why the player is not fighting: dead, watching, or between rounds.

var _last_death: String = ""

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session
@onready var _round: ArenaTypes.MatchFields = _session.match_fields


func _ready() -> void:
	_session.message_received.connect(_on_message)


func _process(_delta: float) -> void:
	var seconds: int = maxi(ceili(_session.round_seconds_left), 0)
	var is_intermission: bool = _round.is_intermission and _session.state == NetSession.STATE_PLAYING
	$ClockPanel.visible = not %Lobby.visible
	%Clock.text = "%d:%02d" % [floori(seconds / 60.0), seconds % 60]
	%Banner.text = _describe_result() if is_intermission else _describe_player()
	%Scoreboard.is_forced = is_intermission


func _describe_result() -> String:
	if _round.winner == 0:
		return "The round is a draw"
	return "%s wins the round" % (CtfTeams.NAMES[_round.winner] if _round.has_teams else _screen.name_of(_round.winner))


func _describe_player() -> String:
	if _session.state == NetSession.STATE_LOADING:
		return "Loading..."
	if _session.watched_player_id != 0 and _screen.replay == null:
		return "Watching %s until the next round" % _screen.name_of(_session.watched_player_id)
	var soldier: NetView3D = _session.local_view
	if soldier == null:
		return ""
	if not soldier.alive:
		return _last_death
	return "" if soldier.predictive else "The AI is playing for you. H takes over again"


func _on_message(message: StringName, data: Dictionary, _sender_id: int) -> void:
	if message == &"kill" and data.victim == _session.local_player_id:
		_last_death = "You died" if data.killer in [0, data.victim] else "Killed by %s" % _screen.name_of(data.killer)
