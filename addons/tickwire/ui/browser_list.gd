extends VBoxContainer
## The browser's page of servers: what the search has found and the filters pass, and the buttons that act on it.

const Favourites: GDScript = preload("browser_favourites.gd")
const Search: GDScript = preload("browser_search.gd")
const Table: GDScript = preload("browser_table.gd")

var _hub: NetHub
var _source: Search.Source = Search.Source.LAN
var _favourites: Favourites
var _is_stale: bool = false

@onready var _search: Search = %Search
@onready var _table: Table = %Servers


func _ready() -> void:
	_search.changed.connect(_fill_soon)
	for news: Signal in [%Lull.timeout, _table.order_changed, %Filters.changed]:
		news.connect(_mark_stale)
	%StatusRow.changed.connect(_update_buttons)
	_table.item_selected.connect(_update_buttons)
	_table.item_activated.connect(_join_chosen)
	%Join.pressed.connect(_join_chosen)
	%Favourite.toggled.connect(_favour_chosen)
	%QuickPlay.pressed.connect(%Joining.quick_play)
	%Address.text_submitted.connect(_join_typed.unbind(1))
	%Connect.pressed.connect(_join_typed)
	%Add.pressed.connect(_favour_typed)


func attach(_session: NetSession, hub: NetHub, _steam: NetSteam) -> void:
	_hub = hub
	_update_buttons()


func open(source: Search.Source, favourites_file: String) -> void:
	_source = source
	_favourites = Favourites.new(favourites_file)
	if source == Search.Source.FAVOURITES and not _favourites.problem.is_empty():
		%StatusRow.complain(_favourites.problem)
	_search.start(source, _favourites.servers)
	_update_buttons()
	_mark_stale()


## Answers come by the hundred, over many frames, and each filling sorts them all.
func _fill_soon() -> void:
	if %Lull.is_stopped() and is_inside_tree():
		%Lull.start()


## A [Tree] refuses new rows while it handles a click.
func _mark_stale() -> void:
	if not _is_stale and _favourites != null:
		_is_stale = true
		_fill.call_deferred()


func _fill() -> void:
	_is_stale = false
	var found: Array[Dictionary] = _search.get_servers()
	var passed: Array[Dictionary] = %Filters.sift(found)
	_table.show_servers(passed, _favourites.servers)
	%Empty.visible = passed.is_empty()
	%Empty.text = _search.get_note() if found.is_empty() else tr("No server passes the filters")
	%Count.text = "" if found.is_empty() else tr("%d of %d") % [mini(passed.size(), Table.MAX_ROWS), found.size()]
	_update_buttons()


func _update_buttons() -> void:
	var is_idle: bool = %StatusRow.is_idle()
	var server: Dictionary = _table.get_server()
	%Join.disabled = not is_idle or server.is_empty()
	%Favourite.disabled = server.is_empty()
	%Favourite.set_pressed_no_signal(not server.is_empty() and _favourites.servers.has(server.address))
	%QuickPlay.visible = is_instance_valid(_hub) and _source == Search.Source.INTERNET
	%QuickPlay.disabled = not is_idle
	%Connect.disabled = not is_idle
	%Add.visible = _source == Search.Source.FAVOURITES


func _join_chosen() -> void:
	if not _table.get_server().is_empty():
		%Joining.join(_table.get_server())


func _join_typed() -> void:
	var address: String = _typed_address()
	if not address.is_empty():
		%Joining.join({"address": address, "name": address})


func _favour_chosen(is_favourite: bool) -> void:
	var server: Dictionary = _table.get_server()
	if not server.is_empty():
		_favour(server.address, server.name, is_favourite)


func _favour_typed() -> void:
	var address: String = _typed_address()
	if not address.is_empty():
		_favour(address, _favourites.servers.get(address, address), true)
		_search.start(_source, _favourites.servers)


func _favour(address: String, title: String, is_favourite: bool) -> void:
	%StatusRow.complain(_favourites.set_favourite(address, title, is_favourite))
	_mark_stale()


func _typed_address() -> String:
	var address: String = %Address.text.strip_edges()
	if address.is_empty():
		%StatusRow.complain(tr("Type the server's address, such as 192.168.1.20:27015."))
	return address
