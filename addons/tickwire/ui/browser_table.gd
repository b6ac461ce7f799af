extends Tree
## The browser's table of servers. A click on a title sorts by that column, and a second turns the order round.

## The player has chosen another order, so the servers should be shown again.
signal order_changed

enum Column { NAME, LEVEL, PLAYERS, PING }

const MAX_ROWS: int = 500

const _TITLES: Array[String] = ["Server", "Level", "Players", "Ping"]
const _WIDTHS: Array[int] = [0, 130, 150, 90]
const _ICON: String = '<svg xmlns="http://www.w3.org/2000/svg" width="34" height="16">%s%s</svg>'
const _STAR: String = '<path fill="#ffc850" d="M8 1l2.1 4.7 5 .5-3.7 3.4 1 5L8 12l-4.4 2.6 1-5L.9 6.2l5-.5z"/>'
const _LOCK: String = '<path fill="#aab4c8" d="M21 7h1V5a4 4 0 0 1 8 0v2h1v8H21zm3 0h4V5a2 2 0 0 0-4 0z"/>'
const _FAINT: float = 0.5

var _column: Column = Column.PLAYERS
var _is_descending: bool = true
## By 1 for a favourite plus 2 for a password.
var _icons: Array[Texture2D] = []


func _ready() -> void:
	for marks: Array in [["", ""], [_STAR, ""], ["", _LOCK], [_STAR, _LOCK]]:
		_icons.append(DPITexture.create_from_string(_ICON % marks))
	for column: int in _TITLES.size():
		set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_LEFT)
		set_column_expand(column, column == Column.NAME)
		set_column_clip_content(column, true)
		set_column_custom_minimum_width(column, _WIDTHS[column])
	create_item()
	column_title_clicked.connect(_sort_by)
	_show_titles()


## Shows the first [constant MAX_ROWS] in the chosen order. The chosen server stays chosen, wherever it moves to.
func show_servers(servers: Array[Dictionary], favourites: Dictionary[String, String]) -> void:
	var chosen: String = get_server().get("address", "")
	var order: Array = []
	for index: int in servers.size():
		order.append([_sort_key(servers[index]), servers[index].address, index])
	order.sort()
	if _is_descending:
		order.reverse()
	order = order.slice(0, MAX_ROWS)
	deselect_all()
	var rows: Array[TreeItem] = get_root().get_children()
	while rows.size() > order.size():
		rows.pop_back().free()
	while rows.size() < order.size():
		rows.append(create_item())
	for index: int in order.size():
		var server: Dictionary = servers[order[index][-1]]
		_fill(rows[index], server, favourites.has(server.address))
		if index == 0 or server.address == chosen:
			rows[index].select(Column.NAME)


## The chosen server, or an empty dictionary.
func get_server() -> Dictionary:
	return {} if get_selected() == null else get_selected().get_metadata(Column.NAME)


func _fill(row: TreeItem, server: Dictionary, is_favourite: bool) -> void:
	var is_unanswered: bool = server.has("is_unanswered")
	var players: String = tr("No answer") if is_unanswered else "%d / %d" % [server.players, server.max_players]
	if server.bots > 0:
		players += tr_n(" (%d bot)", " (%d bots)", server.bots) % server.bots
	var title: String = server.name if server.compatible else tr("%s (another version)") % server.name
	var ping: String = "%d ms" % roundi(server.ping_ms) if server.has("ping_ms") else ""
	var cells: Array[String] = [title, server.level, players, ping]
	for column: int in cells.size():
		row.set_text(column, cells[column])
		row.set_tooltip_text(column, server.address)
		if is_unanswered or not server.compatible:
			row.set_custom_color(column, Color(get_theme_color(&"font_color"), _FAINT))
		else:
			row.clear_custom_color(column)
	row.set_icon(Column.NAME, _icons[int(is_favourite) + 2 * int(server.get("has_password", false))])
	row.set_metadata(Column.NAME, server)


func _sort_key(server: Dictionary) -> Variant:
	match _column:
		Column.NAME:
			return server.name.to_lower()
		Column.LEVEL:
			return server.level.to_lower()
		Column.PLAYERS:
			return server.players
	# Those with no ping come last either way.
	return server.get("ping_ms", -INF if _is_descending else INF)


func _sort_by(column: Column, _mouse_button: int) -> void:
	_is_descending = not _is_descending if column == _column else column == Column.PLAYERS
	_column = column
	_show_titles()
	order_changed.emit()


func _show_titles() -> void:
	for column: int in _TITLES.size():
		var arrow: String = " ↓" if _is_descending else " ↑"
		set_column_title(column, tr(_TITLES[column]) + (arrow if column == _column else ""))
