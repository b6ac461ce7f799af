extends Control
## The way into a room, and its code and roster between matches. The hub starts and joins the session by itself.

@export var session: NetSession
@export var hub: NetHub


func _ready() -> void:
	%HubUrl.text = hub.url
	%Create.pressed.connect(_enter.bind(hub.create_room))
	%Join.pressed.connect(_join)
	%Code.text_submitted.connect(_join.unbind(1))
	%Start.pressed.connect(hub.start_match)
	%Rejoin.pressed.connect(hub.join_match)
	%Leave.pressed.connect(hub.leave_room)
	hub.room_changed.connect(_show_room)
	hub.room_joined.connect(func(_code: String) -> void: _say(""))
	hub.room_left.connect(_say)
	hub.failed.connect(func(_method: StringName, reason: String) -> void: _say(reason))
	session.ended.connect(_say)
	session.state_changed.connect(_say.bind("").unbind(1))
	_show_room()


func _join() -> void:
	_enter(hub.join_room.bind(%Code.text))


func _enter(request: Callable) -> void:
	hub.url = %HubUrl.text.strip_edges()
	session.player_name = %PlayerName.text.strip_edges()
	if session.player_name.is_empty():
		_say("Type your name first.")
	else:
		_say("Asking the hub...")
		request.call()


func _say(text: String) -> void:
	%Status.text = text
	_show_room()


func _show_room() -> void:
	%Outside.visible = hub.room_code.is_empty()
	%Inside.visible = not %Outside.visible
	%RoomCode.text = hub.room_code
	%Start.visible = hub.is_room_host and session.state == NetSession.STATE_OFFLINE
	%Rejoin.visible = hub.match_running and not hub.is_room_host and session.state == NetSession.STATE_OFFLINE
	var lines: PackedStringArray = []
	for member: Dictionary in hub.get_members():
		lines.append(member.name + (" (host)" if member.is_host else ""))
	%Members.text = "\n".join(lines)
