extends Control
## The first screen, over a view of the level: the addon's server browser, the hub's URL, practice, replays, settings.

## The player has chosen to quit the demo.
signal quit_requested

const BACKDROP: PackedScene = preload("backdrop.tscn")
const PRACTICE_BOTS: int = 7
const MODES: Array[String] = ["deathmatch", "ctf"]

## Set it before the menu enters the tree.
var session: NetSession
var settings: ArenaSettings = ArenaSettings.new()

var _backdrop: Node

@onready var _hub: NetHub = session.get_node(^"Hub")


func _ready() -> void:
	%Browser.session = session
	%ReplayList.replay = session.get_node(^"Replay")
	%HubUrl.text = _hub.url
	%HubUrl.editing_toggled.connect(_set_hub.unbind(1))
	%HubUrl.text_submitted.connect(_set_hub.unbind(1))
	_hub.room_joined.connect(_lock_hub.unbind(1))
	_hub.room_left.connect(_lock_hub.unbind(1))
	%Replays.toggled.connect(_show_replays)
	%Practice.pressed.connect(_practise)
	%Settings.pressed.connect(%SettingsScreen.open.bind(settings))
	%Settings.pressed.connect(%Columns.hide)
	%SettingsScreen.closed.connect(%Columns.show)
	%Quit.pressed.connect(quit_requested.emit)
	%Mode.select(MODES.find(session.rules_settings.get("mode", MODES[0])))
	%Mode.item_selected.connect(_set_mode)
	%Bots.value = session.rules_settings.get("bots", PRACTICE_BOTS)
	%Bots.value_changed.connect(_set_bots)
	visibility_changed.connect(_on_visibility_changed)
	_on_visibility_changed()


func _practise() -> void:
	if session.state == NetSession.STATE_OFFLINE:
		session.host_private()


## Only once the URL is whole, since the browser then calls it.
func _set_hub() -> void:
	if _hub.url != %HubUrl.text.strip_edges():
		_hub.url = %HubUrl.text.strip_edges()
		%Browser.refresh()


## A room stays on the hub that it was entered through.
func _lock_hub() -> void:
	%HubUrl.editable = _hub.room_code.is_empty()


func _show_replays(is_on: bool) -> void:
	%Replays.text = "Servers" if is_on else "Replays"
	%Browser.visible = not is_on
	%ReplayList.visible = is_on


func _set_mode(index: int) -> void:
	session.rules_settings = session.rules_settings.merged({"mode": MODES[index]}, true)


func _set_bots(count: float) -> void:
	%BotCount.text = "1 bot" if count == 1 else "%d bots" % count
	session.rules_settings = session.rules_settings.merged({"bots": int(count)}, true)


func _on_visibility_changed() -> void:
	if visible and _backdrop == null:
		_set_bots(%Bots.value)
		_backdrop = BACKDROP.instantiate()
		add_child(_backdrop)
	elif not visible and _backdrop != null:
		# At once, since the match's level brings an environment and a camera of its own.
		_backdrop.free()
		_backdrop = null
