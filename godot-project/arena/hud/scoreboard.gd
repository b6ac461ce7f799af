extends PanelContainer
## The table of kills, deaths and pings. They belong to each player, and cost nothing until they change.

const REFRESH_SECONDS: float = 0.25
const ROWS_PER_TABLE: int = 12
const MAX_TABLES: int = 2
const NAME_WIDTH: float = 190.0
const NUMBER_WIDTH: float = 72.0
const HEADING_COLOR: Color = Color(0.55, 0.65, 0.8)

## Whether the player is asking to see it.
var is_pinned: bool = false
## Whether the round is over, which shows it unasked.
var is_forced: bool = false

var _until_refresh: float = 0.0
var _shown: Array[Array] = []

@onready var _screen: ArenaScreen = owner
@onready var _tables: HBoxContainer = $Tables


func _process(delta: float) -> void:
	visible = is_pinned or is_forced
	_until_refresh -= delta
	if visible and _until_refresh <= 0.0:
		_until_refresh = REFRESH_SECONDS
		var rows: Array[Array] = standings()
		if rows != _shown:
			_shown = rows
			_rebuild()


## Each player's kills, deaths, id, colour and ping, best first. One who has no soldier has -1 kills.
func standings() -> Array[Array]:
	var rows: Array[Array] = []
	for player: ArenaTypes.PlayerFields in _screen.session.get_players():
		var score: Array = [-1, 0] if _screen.session.get_view(player.id) == null else [player.kills, player.deaths]
		rows.append(score + [player.id, _screen.color_of(player.id), "bot" if player.is_bot else str(player.ping_ms)])
	rows.sort_custom(func(a: Array, b: Array) -> bool: return [-a[0], a[1], a[2]] < [-b[0], b[1], b[2]])
	return rows


func _rebuild() -> void:
	for table: Node in _tables.get_children():
		table.free()
	var table: GridContainer
	for rank: int in mini(_shown.size(), ROWS_PER_TABLE * MAX_TABLES):
		if rank % ROWS_PER_TABLE == 0:
			table = GridContainer.new()
			table.columns = 4
			_tables.add_child(table)
			_add_row(table, ["PLAYER", "KILLS", "DEATHS", "PING"], HEADING_COLOR)
		var row: Array = _shown[rank]
		var title: String = "%d.  %s" % [rank + 1, _screen.name_of(row[2])]
		if row[2] == _screen.session.local_player_id:
			title += " (you)"
		_add_row(table, [title, "-" if row[0] < 0 else str(row[0]), "-" if row[0] < 0 else str(row[1]), row[4]], row[3])


func _add_row(table: GridContainer, cells: Array[String], color: Color) -> void:
	for column: int in cells.size():
		var label: Label = Label.new()
		label.text = cells[column]
		label.self_modulate = color
		label.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
		label.custom_minimum_size.x = NAME_WIDTH if column == 0 else NUMBER_WIDTH
		label.horizontal_alignment = HORIZONTAL_ALIGNMENT_LEFT if column == 0 else HORIZONTAL_ALIGNMENT_RIGHT
		table.add_child(label)
