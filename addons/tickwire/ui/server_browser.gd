@icon("../icons/NetServerBrowser.svg")
class_name NetServerBrowser
extends PanelContainer
## Finds, joins and hosts matches. Instance [code]server_browser.tscn[/code] and set [member session].
##
## It lists the LAN and the player's favourites. If the session has a [NetHub], it also has the hub's list, quick play
## and rooms, and with a [NetSteam], Steam's list. It searches whenever it comes into view, on the session's
## [member NetSession.port] and from its [member NetSession.bind_address]. Hide it when the session's state leaves
## [constant NetSession.STATE_CONNECTING].
##
## It is made of stock controls, so it follows your [Theme]. The colour of a failure is [code]error_color[/code], of
## the theme type [code]NetServerBrowser[/code].

const _SEARCH: GDScript = preload("browser_search.gd")
const _ROOM_TAB: int = 4

## The session that joins or hosts. It needs a [member NetSession.game].
@export var session: NetSession:
	set = _set_session
## Where the player's favourite servers are kept.
@export var favourites_file: String = "user://favourite_servers.json"

var _hub: NetHub

@onready var _tabs: TabBar = %Tabs
@onready var _parts: Array[Node] = [%StatusRow, %Search, %Joining, %List, %HostRow, %Room]


func _ready() -> void:
	_tabs.tab_changed.connect(refresh.unbind(1))
	%Refresh.pressed.connect(refresh)
	%PlayerName.text_changed.connect(_rename_player)
	%Joining.visibility_changed.connect(_show_page)
	visibility_changed.connect(_open)
	_attach()
	_open()


## Empties the open tab's list and searches again. Call it after changing [member NetHub.url].
func refresh() -> void:
	if not is_node_ready() or not is_instance_valid(session) or session.game == null:
		return
	%Joining.hide()
	%HostRow.update()
	%Room.update()
	_show_page()
	if _tabs.current_tab != _ROOM_TAB:
		%List.open(_tabs.current_tab, favourites_file)


func _set_session(value: NetSession) -> void:
	session = value
	if is_node_ready():
		_attach()
		_open()


## Has each part follow the session and its children as they are now, and no others.
func _attach() -> void:
	for part: Node in _parts + [self]:
		for connection: Dictionary in part.get_incoming_connections():
			var source: Object = connection.signal.get_object()
			if source is NetSession or source is NetHub or source is NetSteam:
				connection.signal.disconnect(connection.callable)
	_hub = _find_part("NetHub")
	var steam: NetSteam = _find_part("NetSteam")
	for part: Node in _parts:
		part.attach(session if is_instance_valid(session) else null, _hub, steam)
	_tabs.set_tab_hidden(_SEARCH.Source.INTERNET, _hub == null)
	_tabs.set_tab_hidden(_SEARCH.Source.STEAM, steam == null)
	_tabs.set_tab_hidden(_ROOM_TAB, _hub == null)
	if _hub != null:
		_hub.room_joined.connect(_on_room_joined)


func _find_part(type: String) -> Node:
	var found: Array[Node] = []
	if is_instance_valid(session):
		found = session.find_children("*", type, false, false)
	return null if found.is_empty() else found[0]


func _open() -> void:
	if not is_instance_valid(session) or session.game == null or not is_visible_in_tree():
		return
	_attach()
	%PlayerName.text = session.player_name
	%HostRow.read_session()
	var tab: int = _SEARCH.Source.LAN if _tabs.is_tab_hidden(_tabs.current_tab) else _tabs.current_tab
	if _hub != null and not _hub.room_code.is_empty():
		tab = _ROOM_TAB
	if tab == _tabs.current_tab:
		refresh()
	else:
		_tabs.current_tab = tab
	_take_focus()


func _show_page() -> void:
	var is_asking: bool = %Joining.visible
	var was_asking: bool = not %List.visible and not %Room.visible
	%List.visible = not is_asking and _tabs.current_tab != _ROOM_TAB
	%Room.visible = not is_asking and _tabs.current_tab == _ROOM_TAB
	if was_asking and not is_asking:
		_take_focus()


## A gamepad can only move a focus that exists.
func _take_focus() -> void:
	if is_visible_in_tree():
		(%Refresh if %List.visible else _tabs).grab_focus()


func _on_room_joined(_code: String) -> void:
	_tabs.current_tab = _ROOM_TAB


func _rename_player(text: String) -> void:
	if is_instance_valid(session):
		session.player_name = text.strip_edges()
