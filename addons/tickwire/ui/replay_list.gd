@icon("../icons/NetReplayList.svg")
class_name NetReplayList
extends PanelContainer
## Lists a folder's recordings, and plays one. Instance [code]replay_list.tscn[/code] and set [member replay].
##
## It reads the folder whenever it comes into view. It is made of stock controls, so it follows your [Theme].

const _TITLES: Array[String] = ["Recorded", "Level", "Length", "Size"]
const _WIDTHS: Array[int] = [0, 170, 100, 110]

## What plays the chosen recording.
@export var replay: NetReplay
## Where the recordings are.
@export var folder: String = "user://replays"

@onready var _recordings: Tree = %Recordings


func _ready() -> void:
	for column: int in _TITLES.size():
		_recordings.set_column_title(column, tr(_TITLES[column]))
		_recordings.set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_LEFT)
		_recordings.set_column_expand(column, column == 0)
		_recordings.set_column_custom_minimum_width(column, _WIDTHS[column])
	visibility_changed.connect(refresh)
	refresh()


## Reads the folder again.
func refresh() -> void:
	if not is_visible_in_tree():
		return
	_recordings.clear()
	_recordings.create_item()
	for recording: Dictionary in NetReplay.list(folder):
		_list(recording)
	%Status.text = "" if _recordings.get_selected() != null else tr("There are no recordings yet. Host a match.")
	_describe_selected()


func _list(recording: Dictionary) -> void:
	var zone_seconds: int = Time.get_time_zone_from_system().bias * 60
	var started: String = Time.get_datetime_string_from_unix_time(int(recording.started) + zone_seconds, true)
	var length: String = "%d:%02d" % [recording.seconds / 60.0, int(recording.seconds) % 60]
	var cells: Array[String] = [started.left(-3), recording.level, length, String.humanize_size(recording.bytes)]
	if not recording.playable:
		cells = [recording.path.get_file(), "", "", cells[3]]
	var row: TreeItem = _recordings.create_item()
	row.set_metadata(0, recording)
	for column: int in cells.size():
		row.set_text(column, cells[column])
		row.set_tooltip_text(column, recording.path)
	if _recordings.get_selected() == null:
		row.select(0)


func _describe_selected() -> void:
	var row: TreeItem = _recordings.get_selected()
	%Play.disabled = row == null or not row.get_metadata(0).playable
	if row != null:
		%Status.text = row.get_metadata(0).problem


func _play_selected() -> void:
	if replay != null and not %Play.disabled and replay.open(_recordings.get_selected().get_metadata(0).path) != OK:
		%Status.text = replay.problem
