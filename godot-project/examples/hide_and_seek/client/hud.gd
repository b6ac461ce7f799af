extends Control
## Shows the phase, the clock and the scores, and blindfolds whoever seeks.

@export var session: NetSession
@export var hub: NetHub

var _round: NetView3D


func _ready() -> void:
	session.view_spawned.connect(_on_view_spawned)
	session.watched_player_changed.connect(_show_watched)
	session.ended.connect(_show_watched.bind(0).unbind(1))


func _process(_delta: float) -> void:
	if session.state == NetSession.STATE_RECONNECTING:
		%Task.text = "Reconnecting..."
	if session.state != NetSession.STATE_PLAYING or not is_instance_valid(_round):
		return
	var is_hider: bool = session.local_view != null and not session.local_view.is_seeker
	var seconds: int = ceili(session.round_seconds_left)
	%Task.text = _describe(is_hider, seconds)
	%Clock.text = "%d:%02d" % [floori(seconds / 60.0), seconds % 60] if seconds > 0 else ""
	%Blindfold.visible = _round.phase == HideAndSeekRules.Phase.HIDING and not is_hider
	%Scores.text = "\n".join(["Room " + hub.room_code] + session.get_players().map(_describe_player))


func _describe(is_hider: bool, seconds: int) -> String:
	match _round.phase:
		HideAndSeekRules.Phase.GATHERING:
			return "Get ready" if seconds > 0 else "Waiting for a second player"
		HideAndSeekRules.Phase.HIDING:
			return "Hide!" if is_hider else "No peeking: they are hiding"
		HideAndSeekRules.Phase.SEEKING when session.local_view == null:
			return "The search is on"
		HideAndSeekRules.Phase.SEEKING:
			return "Stay hidden" if is_hider else "Find them, and touch them"
		HideAndSeekRules.Phase.HIDERS_WON:
			return "The hiders win"
	return "The seekers win"


func _describe_player(player: NetPlayer) -> String:
	var view: NetView3D = session.get_view(player.id)
	if view == null:
		return "%s, watching" % player.name
	# A hidden view keeps the fields that it last had, which may be those of the round before.
	return "%s%s: %d" % [player.name, ", seeking" if view.is_seeker and view.relevant else "", view.score]


func _on_view_spawned(view: NetView3D) -> void:
	if view.type_name == &"round":
		_round = view


func _show_watched(player_id: int) -> void:
	var watched: NetPlayer = session.get_player(player_id)
	%Watching.text = "" if watched == null else "You are watching %s, and play in the next round." % watched.name
