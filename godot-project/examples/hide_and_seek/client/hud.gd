extends Control
## Shows the phase, the clock and the scores, and blindfolds whoever seeks.

@export var session: NetSession
@export var hub: NetHub


func _ready() -> void:
	session.watched_player_changed.connect(_show_watched)
	session.ended.connect(_show_watched.bind(0).unbind(1))


func _process(_delta: float) -> void:
	if session.state == NetSession.STATE_RECONNECTING:
		%Task.text = "Reconnecting..."
	if session.state != NetSession.STATE_PLAYING:
		return
	var is_hider: bool = session.local_view != null and session.local_view.player.team == HideAndSeekRules.HIDERS
	var seconds: int = ceili(session.round_seconds_left)
	%Task.text = _describe(is_hider, seconds)
	%Clock.text = "%d:%02d" % [floori(seconds / 60.0), seconds % 60] if seconds > 0 else ""
	%Blindfold.visible = session.match_fields.phase == HideAndSeekRules.Phase.HIDING and not is_hider
	%Scores.text = "\n".join(["Room " + hub.room_code] + session.get_players().map(_describe_player))


func _describe(is_hider: bool, seconds: int) -> String:
	match session.match_fields.phase:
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
	if session.get_view(player.id) == null:
		return "%s, watching" % player.name
	return "%s%s: %d" % [player.name, ", seeking" if player.team == HideAndSeekRules.SEEKERS else "", player.score]


func _show_watched(player_id: int) -> void:
	var watched: NetPlayer = session.get_player(player_id)
	%Watching.text = "" if watched == null else "You are watching %s, and play in the next round." % watched.name
