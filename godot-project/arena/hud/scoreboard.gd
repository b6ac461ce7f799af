extends PanelContainer
## The table of scores and pings, or one for each team. They belong to each player, and cost nothing until they change.

const REFRESH_SECONDS: float = 0.25
const ROWS_PER_TABLE: int = 12
const NAME_WIDTH: float = 190.0
const NUMBER_WIDTH: float = 66.0
const HEADING_COLOR: Color = Color(0.55, 0.65, 0.8)

## Whether the player is asking to see it.
var is_pinned: bool = false
## Whether the round is over, which shows it unasked.
var is_forced: bool = false

var _until_refresh: float = 0.0

@onready var _screen: ArenaScreen = owner
@onready var _round: ArenaTypes.MatchFields = _screen.session.match_fields
@onready var _tables: HBoxContainer = $Tables


func _process(delta: float) -> void:
	visible = is_pinned or is_forced
	_until_refresh -= delta
	if visible and _until_refresh <= 0.0:
		_until_refresh = REFRESH_SECONDS
		_rebuild()


func _rebuild() -> void:
	for table: Node in _tables.get_children():
		table.free()
	var players: Array[NetPlayer] = _screen.session.get_players()
	players.sort_custom(func(a: NetPlayer, b: NetPlayer) -> bool: return _standing(a) < _standing(b))
	if _round.has_teams:
		for team: int in CtfTeams.NAMES:
			var members: Array[NetPlayer] = players.filter(func(player: NetPlayer) -> bool: return player.team == team)
			var score: int = _round.red_score if team == CtfTeams.RED else _round.blue_score
			_add_table("%s  %d" % [CtfTeams.NAMES[team].to_upper(), score], members, 0)
	else:
		for first: int in range(0, mini(players.size(), 2 * ROWS_PER_TABLE), ROWS_PER_TABLE):
			_add_table("PLAYER", players, first)


## The lower sorts first. Those who are watching or loading come last.
func _standing(player: ArenaTypes.PlayerFields) -> Array[int]:
	return [int(_screen.session.get_view(player.id) == null), -player.captures, -player.kills, player.deaths, player.id]


func _add_table(title: String, players: Array[NetPlayer], first: int) -> void:
	var table: GridContainer = GridContainer.new()
	_tables.add_child(table)
	_add_row(table, [title, "FLAGS", "KILLS", "DEATHS", "PING"], HEADING_COLOR)
	for rank: int in range(first, mini(players.size(), first + ROWS_PER_TABLE)):
		var player: ArenaTypes.PlayerFields = players[rank]
		var you: String = " (you)" if player.id == _screen.session.local_player_id else ""
		var is_playing: bool = _screen.session.get_view(player.id) != null
		var cells: Array[String] = ["%d.  %s%s" % [rank + 1, player.name, you]]
		for number: int in [player.captures, player.kills, player.deaths]:
			cells.append(str(number) if is_playing else "-")
		cells.append("bot" if player.is_bot else str(player.ping_ms))
		_add_row(table, cells, _screen.color_of(player.id))


func _add_row(table: GridContainer, cells: Array[String], color: Color) -> void:
	if not _round.has_teams:
		cells.remove_at(1)
	table.columns = cells.size()
	for column: int in cells.size():
		var label: Label = Label.new()
		label.text = cells[column]
		label.self_modulate = color
		label.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
		label.custom_minimum_size.x = NAME_WIDTH if column == 0 else NUMBER_WIDTH
		label.horizontal_alignment = HORIZONTAL_ALIGNMENT_LEFT if column == 0 else HORIZONTAL_ALIGNMENT_RIGHT
		table.add_child(label)
