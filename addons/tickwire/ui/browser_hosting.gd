extends HBoxContainer
## The browser's row for hosting a match.

var _session: NetSession
var _hub: NetHub


func _ready() -> void:
	%Host.pressed.connect(_host)
	%StatusRow.changed.connect(update)


func attach(session: NetSession, hub: NetHub, _steam: NetSteam) -> void:
	_session = session
	_hub = hub
	update()


## Fills the row from the session's settings.
func read_session() -> void:
	%ServerName.text = _session.server_name
	if is_instance_valid(_hub):
		%Listed.button_pressed = _hub.list_server
	for choice: OptionButton in [%Level, %RoomLevel]:
		choice.clear()
		for level_name: String in _session.game.levels:
			choice.add_item(level_name)
			if level_name == _session.level_name:
				choice.select(choice.item_count - 1)


func update() -> void:
	%Host.disabled = not %StatusRow.is_idle()
	%Listed.visible = is_instance_valid(_hub) and not _hub.url.strip_edges().is_empty()


func _host() -> void:
	if not %StatusRow.is_idle():
		return
	_session.server_name = %ServerName.text.strip_edges()
	_session.level_name = %Level.text
	if is_instance_valid(_hub):
		_hub.list_server = %Listed.button_pressed
	# Left in the session, it would be sent to the next server that the player joins.
	var own_password: String = _session.password
	if not %HostPassword.text.is_empty():
		_session.password = %HostPassword.text
	_session.host()
	_session.password = own_password
