class_name ArenaMain
extends Node
## The demo's entry: reads the flags, starts the session, and shows the menu or the match.

# These load only when there is a window, so a headless run builds no HUD and no effects.
const MENU_PATH: String = "res://godot-project/arena/menu/menu.tscn"
const SCREEN_PATH: String = "res://godot-project/arena/client/screen.tscn"
const USAGE_EXIT_CODE: int = 2

var _flags: ArenaFlags = ArenaFlags.new(OS.get_cmdline_user_args(), OS.has_feature("dedicated_server"))
var _settings: ArenaSettings
var _devices: ArenaDevices
var _menu: Control
var _screen: Node
var _is_announced: bool = false

@onready var _session: NetSession = $Session
@onready var _parts: ArenaParts = ArenaParts.new(_session)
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
	_ending.watch(_session, _parts, _flags)
	if _flags.has("swarm"):
		_ending.watch_swarm(_swarm)
	if not is_headless() and not _flags.has("swarm"):
		_open_window()
	elif _flags.mode() != "server":
		Engine.max_fps = _session.game.tick_rate
		_add_bare_camera()
	_start(_flags.values)
	if _menu != null:
		_show_state(_session.state)


func _start(values: Dictionary[String, Variant]) -> void:
	match _flags.mode():
		"host" when _flags.has("room"):
			_parts.hub.room_joined.connect(_host_room, CONNECT_ONE_SHOT)
			_parts.hub.create_room()
		"host":
			_session.host()
		"server":
			_session.serve()
		"join" when _flags.has("swarm"):
			_swarm.join(values.join, values.swarm)
		"join":
			_session.join(values.join, values.get("key", ""))
		"quick-play" when _flags.has("swarm"):
			_swarm.quick_play(values.swarm)
		"quick-play":
			_parts.hub.quick_play()
		"room":
			_parts.hub.join_room(values.room)
		"replay":
			_play(values.replay, values.get("seek", 0.0))


func _host_room(code: String) -> void:
	_parts.hub.start_match()
	print("room: ", code)


func _play(path: String, from_seconds: float) -> void:
	if _parts.replay.open(path) != OK:
		_ending.fail(_parts.replay.problem)
	elif from_seconds > 0.0:
		_parts.replay.seek(from_seconds)


func _set_up() -> String:
	if not _flags.error.is_empty():
		return _flags.error
	if is_headless() and _flags.has("screenshot"):
		return "--screenshot needs a window"
	if is_headless() and _flags.mode().is_empty() and not _flags.has("seconds"):
		return "without a window there is no menu: give --host, --server or --join"
	# A config file comes first, so that flags win over it.
	var problem: String = _parts.apply(_flags)
	return ArenaSetup.apply(_flags, _session) if problem.is_empty() else problem


func _announce() -> void:
	if _session.state == NetSession.STATE_OFFLINE:
		_is_announced = false
	elif not _is_announced and not _session.listening_address.is_empty():
		_is_announced = true
		print("listening on ", _session.listening_address)


## With no camera Tickwire would pose every soldier. This one takes in as much as a player's would.
func _add_bare_camera() -> void:
	var camera: Camera3D = Camera3D.new()
	camera.fov = ArenaSettings.new().values.field_of_view
	add_child(camera)
	_session.driver.camera = camera
	# Without a display, the engine makes the window a small square as it starts.
	get_tree().process_frame.connect(get_window().set_size.bind(get_window().content_scale_size), CONNECT_ONE_SHOT)


func _open_window() -> void:
	_settings = ArenaSettings.new(ArenaSettings.PATH)
	_devices = ArenaDevices.new(_settings, _session.driver, _parts.voice)
	_parts.kill_cam.use_settings(_settings)
	_menu = load(MENU_PATH).instantiate()
	_menu.session = _session
	_menu.settings = _settings
	_menu.hide()
	_menu.quit_requested.connect(_ending.quit)
	add_child(_menu)
	_session.state_changed.connect(_show_state)
	_ending.closing.connect(_close_window)


func _close_window() -> void:
	_session.state_changed.disconnect(_show_state)
	_menu.hide()
	_parts.kill_cam.close()
	_close_screen()


func _close_screen() -> void:
	if _screen != null:
		_screen.queue_free()
		_screen = null


func _show_state(state: int) -> void:
	var is_in_match: bool = state in [NetSession.STATE_LOADING, NetSession.STATE_PLAYING, NetSession.STATE_RECONNECTING]
	_menu.visible = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	if is_in_match and _screen == null:
		_screen = load(SCREEN_PATH).instantiate()
		_screen.session = _session
		_screen.settings = _settings
		_screen.replay = _parts.replay if _parts.replay.is_open else null
		_screen.kill_cam = _parts.kill_cam
		_screen.first_overlay = _flags.values.get("show", "")
		_screen.quit_requested.connect(_ending.quit)
		_greeting.received.connect(_screen.tell)
		add_child(_screen)
	elif not is_in_match:
		_close_screen()
