class_name ArenaScreen
extends Node
## All that a player sees of a match. Its parts reach the session, and the soldier in view, through it.

## The camera has moved to another soldier, or to none.
signal subject_changed
## A field of the soldier in view has changed.
signal subject_field_changed(field: StringName, value: Variant)
## The player has chosen to quit the demo.
signal quit_requested

## Set it before the screen enters the tree.
var session: NetSession
## "scoreboard", "net-graph" or "hitboxes", to start with that on.
var first_overlay: String = ""
## The soldier whose eyes the camera has: the player's own, or the watched player's. It may be null.
var subject: SoldierView

@onready var camera: Camera3D = $Camera


func _ready() -> void:
	session.driver.camera = camera
	session.view_despawned.connect(_on_view_despawned)
	%NetGraph.session = session
	%NetWarnings.session = session
	%HitboxView.session = session
	%NetGraph.visible = first_overlay == "net-graph"
	%HitboxView.visible = first_overlay == "hitboxes"
	%Scoreboard.is_pinned = first_overlay == "scoreboard"


func _process(_delta: float) -> void:
	var wanted: NetView3D = session.local_view
	if session.watched_player_id != 0:
		wanted = session.get_view(session.watched_player_id)
	_follow(wanted as SoldierView)


## Adds a line from the game to the chat log.
func tell(text: String) -> void:
	%Chat.add_line(text)


## Sends a message, unless that would exceed its rate, which a player who hammers a key can do. Says whether it went.
func send(message: StringName, data: Dictionary) -> bool:
	return session.state == NetSession.STATE_PLAYING and session.send_message(message, data) == OK


func request_quit() -> void:
	quit_requested.emit()


func is_subject(entity_id: int) -> bool:
	return subject != null and subject.entity_id == entity_id


## The name of a soldier's player. A soldier's entity id is its player's id.
func name_of(id: int) -> String:
	var player: NetPlayer = session.get_player(id)
	return "Somebody" if player == null else player.name


func color_of(id: int) -> Color:
	var view: NetView3D = session.get_view(id)
	return Color.WHITE if view == null else view.color.lightened(0.25)


func _on_view_despawned(view: NetView3D) -> void:
	if view == subject:
		_follow(null)


func _follow(view: SoldierView) -> void:
	if view == subject:
		return
	if is_instance_valid(subject):
		subject.is_first_person = false
		subject.field_changed.disconnect(subject_field_changed.emit)
	subject = view
	if subject != null:
		subject.is_first_person = true
		subject.field_changed.connect(subject_field_changed.emit)
	subject_changed.emit()
