class_name ArenaMain
extends Node
## The demo's entry: reads the flags, starts the session, and shows the menu or the match.

# These load only when there is a window, so a headless run builds no HUD and no effects.
const MENU_PATH: String = "res://godot-project/arena/menu/menu.tscn"
const SCREEN_PATH: String = "res://godot-project/arena/client/screen.tscn"
const USAGE_EXIT_CODE: int = 2

var _flags: ArenaFlags = ArenaFlags.new(OS.get_cmdline_user_args())
var _menu: Control
var _screen: Node
var _is_announced: bool = false

@onready var _session: NetSession = $Session
@onready var _swarm: NetSwarm = $Swarm
@onready var _ending: ArenaEnding = $Ending
@onready var _greeting: ArenaGreeting = $Greeting


static func is_headless() -> bool:
	return DisplayServer.get_name() == "headless"


## Prints one line on standard error.
static func complain(problem: String) -> void:
	printerr("arena: ", problem.replace("\n", " "))


func _ready() -> void:
	if _flags.has("help"):
		print(ArenaFlags.help())
		get_tree().quit()
		return
	var problem: String = _set_up()
	if not problem.is_empty():
		complain(problem)
		get_tree().quit(USAGE_EXIT_CODE)
		return
	_session.state_changed.connect(_announce.unbind(1))
	_ending.watch(_session, _flags)
	if _flags.has("swarm"):
		_ending.watch_swarm(_swarm)
	if is_headless() or _flags.has("swarm"):
		Engine.max_fps = _session.game.tick_rate
	else:
		_open_window()
	match _flags.mode():
		"host":
			_session.host()
		"server":
			_session.serve()
		"join" when _flags.has("swarm"):
			_swarm.join(_flags.values.join, _flags.values.swarm)
		"join":
			_session.join(_flags.values.join)
	if _menu != null:
		_show_state(_session.state)


func _set_up() -> String:
	if not _flags.error.is_empty():
		return _flags.error
	if is_headless() and _flags.has("screenshot"):
		return "--screenshot needs a window"
	if is_headless() and _flags.mode().is_empty() and not _flags.has("seconds"):
		return "without a window there is no menu: give --host, --server or --join"
	return ArenaSetup.apply(_flags, _session)


func _announce() -> void:
	if _session.state == NetSession.STATE_OFFLINE:
		_is_announced = false
	elif not _is_announced and not _session.listening_address.is_empty():
		_is_announced = true
		print("listening on ", _session.listening_address)


func _open_window() -> void:
	_menu = load(MENU_PATH).instantiate()
	_menu.session = _session
	_menu.hide()
	_menu.quit_requested.connect(_ending.quit)
	add_child(_menu)
	_session.state_changed.connect(_show_state)
	_ending.closing.connect(_close_window)


func _close_window() -> void:
	_session.state_changed.disconnect(_show_state)
	_menu.hide()
	_close_screen()


func _close_screen() -> void:
	if _screen != null:
		_screen.queue_free()
		_screen = null


func _show_state(state: int) -> void:
	var is_in_match: bool = state in [NetSession.STATE_LOADING, NetSession.STATE_PLAYING]
	_menu.visible = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	if is_in_match and _screen == null:
		_screen = load(SCREEN_PATH).instantiate()
		_screen.session = _session
		_screen.first_overlay = _flags.values.get("show", "")
		_screen.quit_requested.connect(_ending.quit)
		_greeting.received.connect(_screen.tell)
		add_child(_screen)
	elif not is_in_match:
		_close_screen()
