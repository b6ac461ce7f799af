@icon("../icons/NetServerBrowser.svg")
class_name NetServerBrowser
extends PanelContainer
## Lists the LAN's servers, and joins or hosts one. Instance [code]server_browser.tscn[/code] and set [member session].
##
## It searches whenever it comes into view, on the session's [member NetSession.port] and from its
## [member NetSession.bind_address]. Hide it when the session's state leaves [constant NetSession.STATE_CONNECTING].
## It is made of stock controls, so it follows your [Theme]. The colour of a failure is [code]error_color[/code], of
## the theme type [code]NetServerBrowser[/code].

const _NAME_COLUMN: int = 0
const _TITLES: Array[String] = ["Server", "Level", "Players", "Ping"]
const _WIDTHS: Array[int] = [0, 130, 150, 90]
const _ERROR_COLOR: Color = Color(1.0, 0.5, 0.45)

## The session that joins or hosts. It needs a [member NetSession.game].
@export var session: NetSession:
	set = _set_session

var _rows: Dictionary[String, TreeItem] = {}

@onready var _browser: NetBrowser = $Browser
@onready var _servers: Tree = %Servers
@onready var _player_name: LineEdit = %PlayerName
@onready var _address: LineEdit = %Address
@onready var _server_name: LineEdit = %ServerName
@onready var _level: OptionButton = %Level
@onready var _status: Label = %Status
@onready var _join: Button = %Join


func _ready() -> void:
	for column: int in _TITLES.size():
		_servers.set_column_title(column, tr(_TITLES[column]))
		_servers.set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_LEFT)
		_servers.set_column_expand(column, column == _NAME_COLUMN)
		_servers.set_column_clip_content(column, true)
		_servers.set_column_custom_minimum_width(column, _WIDTHS[column])
	_browser.server_found.connect(_list)
	visibility_changed.connect(_open)
	_open()


## Empties the list and searches again.
func refresh() -> void:
	_rows.clear()
	_servers.clear()
	_servers.create_item()
	%Empty.show()
	_update_buttons()
	if session == null:
		return
	_browser.game = session.game
	_browser.bind_address = session.bind_address
	if session.port != 0:
		_browser.port = session.port
	_browser.refresh()


func _set_session(value: NetSession) -> void:
	if is_instance_valid(session):
		session.ended.disconnect(_show_end)
		session.state_changed.disconnect(_update_buttons.unbind(1))
	session = value
	if session != null:
		session.ended.connect(_show_end)
		session.state_changed.connect(_update_buttons.unbind(1))
	if is_node_ready():
		_open()


func _open() -> void:
	if session == null or session.game == null or not is_visible_in_tree():
		return
	_player_name.text = session.player_name
	_server_name.text = session.server_name
	_level.clear()
	for level_name: String in session.game.levels:
		_level.add_item(level_name)
		if level_name == session.level_name:
			_level.select(_level.item_count - 1)
	refresh()
	# A gamepad can only move a focus that exists.
	%Refresh.grab_focus()


func _list(server: Dictionary) -> void:
	if not _rows.has(server.address):
		_rows[server.address] = _servers.create_item()
	var row: TreeItem = _rows[server.address]
	var players: String = "%d / %d" % [server.players, server.max_players]
	if server.bots > 0:
		players += tr_n(" (%d bot)", " (%d bots)", server.bots) % server.bots
	var title: String = server.name if server.compatible else tr("%s (another version)") % server.name
	var cells: Array[String] = [title, server.level, players, "%d ms" % roundi(server.ping_ms)]
	for column: int in cells.size():
		row.set_text(column, cells[column])
		row.set_tooltip_text(column, server.address)
	row.set_metadata(_NAME_COLUMN, server.address)
	%Empty.hide()
	if _servers.get_selected() == null:
		row.select(_NAME_COLUMN)
	_update_buttons()


func _join_selected() -> void:
	if _servers.get_selected() != null:
		_connect_to(_servers.get_selected().get_metadata(_NAME_COLUMN))


func _join_typed() -> void:
	if _address.text.strip_edges().is_empty():
		_say(tr("Type the server's address, such as 192.168.1.20:27015."), true)
	else:
		_connect_to(_address.text.strip_edges())


func _connect_to(address: String) -> void:
	if _is_offline():
		_say(tr("Connecting to %s...") % address, false)
		session.join(address)


func _host() -> void:
	if _is_offline():
		session.server_name = _server_name.text.strip_edges()
		session.level_name = _level.text
		_say("", false)
		session.host()


func _cancel() -> void:
	session.leave()


func _rename_player(text: String) -> void:
	if session != null:
		session.player_name = text.strip_edges()


func _show_end(reason: String) -> void:
	if is_node_ready():
		_say(reason, true)


func _say(text: String, is_error: bool) -> void:
	_status.text = text
	_status.remove_theme_color_override(&"font_color")
	if is_error:
		var is_themed: bool = has_theme_color(&"error_color", &"NetServerBrowser")
		var color: Color = get_theme_color(&"error_color", &"NetServerBrowser") if is_themed else _ERROR_COLOR
		_status.add_theme_color_override(&"font_color", color)


func _update_buttons() -> void:
	if not is_node_ready():
		return
	_join.disabled = not _is_offline() or _servers.get_selected() == null
	%Connect.disabled = not _is_offline()
	%Host.disabled = not _is_offline()
	%Cancel.visible = session != null and session.state == NetSession.STATE_CONNECTING


func _is_offline() -> bool:
	return session != null and session.state == NetSession.STATE_OFFLINE
