extends CenterContainer
## Takes the session to a server for the browser. It shows itself to ask for a password.

var _session: NetSession
var _hub: NetHub
## The server that was last joined or asked about.
var _server: Dictionary = {}
var _is_dialling: bool = false


func _ready() -> void:
	%Password.text_submitted.connect(_submit.unbind(1))
	%SendPassword.pressed.connect(_submit)
	%Back.pressed.connect(hide)
	%Back.pressed.connect(%StatusRow.complain.bind(""))
	visibility_changed.connect(%Password.clear)


func attach(session: NetSession, hub: NetHub, _steam: NetSteam) -> void:
	_session = session
	_hub = hub
	if session != null:
		session.state_changed.connect(_on_state_changed)
		session.ended.connect(_on_ended)


## [param server] needs an [code]address[/code] and a [code]name[/code]. If it has a [code]key[/code], that is pinned.
func join(server: Dictionary) -> void:
	if not %StatusRow.is_idle():
		return
	_server = server
	if server.get("has_password", false) and _session.password.is_empty():
		%StatusRow.finish()
		_ask()
	else:
		# With a password, the session would refuse a server that is known to have none.
		_dial(_session.password if server.get("has_password", true) else "")


func quick_play() -> void:
	if %StatusRow.is_idle():
		%StatusRow.wait_for(tr("Looking for a match..."), _hub.cancel_quick_play)
		_hub.quick_play()


func _ask() -> void:
	%Locked.text = tr("%s needs a password.") % _server.name
	show()
	if is_visible_in_tree():
		%Password.grab_focus()


func _submit() -> void:
	if %Password.text.is_empty():
		%StatusRow.complain(tr("Type the password."))
	elif %StatusRow.is_idle():
		_dial(%Password.text)


## The session has the password only while it reads it, so that it is used for no other server.
func _dial(password: String) -> void:
	var own_password: String = _session.password
	var address: String = _server.address
	hide()
	_is_dialling = true
	_session.password = password
	var error: Error = _session.join(address, _server.get("key", ""))
	_session.password = own_password
	if error == OK:
		%StatusRow.wait_for(tr("Connecting to %s...") % address, _session.leave)


func _on_state_changed(state: int) -> void:
	if state not in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]:
		_is_dialling = false
		hide()


func _on_ended(_reason: String) -> void:
	if _is_dialling and _session.needs_password:
		_ask()
	_is_dialling = false
