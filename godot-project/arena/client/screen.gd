class_name ArenaScreen
extends ArenaEyes
## All that a player sees of a match. The HUD's parts reach the session, and the soldier in view, through it.

## The player has chosen to quit the demo.
signal quit_requested

## The room that the HUD leaves for a replay's controls.
const VIEWER_HEIGHT: float = 92.0

## "scoreboard", "net-graph" or "hitboxes", to start with that on.
var first_overlay: String = ""
## What is playing the match, if that is a recording.
var replay: NetReplay
## What shows the player its deaths. It may be null.
var kill_cam: NetKillCam


func _ready() -> void:
	super()
	%NetGraph.session = session
	%NetWarnings.session = session
	%HitboxView.session = session
	%NetGraph.visible = first_overlay == "net-graph"
	%HitboxView.visible = first_overlay == "hitboxes"
	%Scoreboard.is_pinned = first_overlay == "scoreboard"
	%ReplayViewer.replay = replay
	if replay != null:
		$Hud.offset_bottom = -VIEWER_HEIGHT
		%KeyHelp.hide()


## Adds a line from the game to the chat log.
func tell(text: String) -> void:
	%Chat.add_line(text)


## Sends a message, unless that would exceed its rate, which a player who hammers a key can do. Says whether it went.
func send(message: StringName, data: Dictionary) -> bool:
	return session.state == NetSession.STATE_PLAYING and session.send_message(message, data) == OK


func request_quit() -> void:
	quit_requested.emit()
