class_name ArenaEnding
extends Node
## Ends the process: when its time is up, on a signal or on a failure. It writes the screenshot and the report first.

## The process is about to quit, and what is on screen is no longer needed.
signal closing

const MIXER_MSEC: int = 200
const USEC: float = 1e6

var _session: NetSession
var _flags: ArenaFlags
var _report: ArenaReport
var _deadline_usec: int = 0
var _is_draining: bool = false
var _is_quitting: bool = false


func _ready() -> void:
	set_process(false)


func _notification(what: int) -> void:
	if what == NOTIFICATION_WM_CLOSE_REQUEST and _session != null:
		quit()


# Godot shortens the delta of a slow frame, so a timer would run late on a busy machine.
func _process(_delta: float) -> void:
	if Time.get_ticks_usec() >= _deadline_usec:
		quit()


## Call it before the session starts.
func watch(session: NetSession, parts: ArenaParts, flags: ArenaFlags) -> void:
	_session = session
	_flags = flags
	_report = ArenaReport.new(session, parts)
	get_tree().auto_accept_quit = false
	session.state_changed.connect(_on_state_changed)
	session.ended.connect(_on_ended)
	session.termination_requested.connect(_terminate)
	parts.replay.problem_found.connect(ArenaMain.complain)
	parts.hub.listing_changed.connect(_on_listing_changed)
	if ArenaMain.is_headless():
		parts.replay.finished.connect(quit, CONNECT_DEFERRED)
	if flags.mode().is_empty():
		_start_countdown()
	else:
		parts.hub.failed.connect(func(_method: StringName, reason: String) -> void: fail(reason))
		parts.hub.room_left.connect(_on_room_left)


## Has a swarm stand in for the session's client. The countdown starts once all of it has joined.
func watch_swarm(swarm: NetSwarm) -> void:
	_report.follow_swarm(swarm)
	swarm.joined.connect(_start_countdown)
	swarm.ended.connect(_on_ended)
	closing.connect(swarm.leave)


## Says why no match could be started. Without a window, that is the end.
func fail(reason: String) -> void:
	_on_ended(reason)


func quit(exit_code: int = 0) -> void:
	if _is_quitting:
		return
	_is_quitting = true
	if _flags.has("screenshot"):
		await RenderingServer.frame_post_draw
		var frame: Image = get_viewport().get_texture().get_image()
		var saved: Error = NetFiles.save(_flags.values.screenshot, frame.save_png_to_buffer())
		exit_code = maxi(exit_code, _check_written("screenshot", saved))
	closing.emit()
	if _session.state != NetSession.STATE_OFFLINE:
		_session.leave()
	if _flags.has("report"):
		var status: Error = _report.save(_flags.values.report, _flags.is_joining())
		exit_code = maxi(exit_code, _check_written("report", status))
	if not ArenaMain.is_headless():
		await _let_sounds_end()
	get_tree().quit(exit_code)


## The mixer's thread needs real time to let go of stopped sounds, which Godot would otherwise report as leaks.
func _let_sounds_end() -> void:
	await get_tree().process_frame
	await get_tree().process_frame
	OS.delay_msec(MIXER_MSEC)
	await get_tree().process_frame


func _on_state_changed(state: int) -> void:
	if state in [NetSession.STATE_PLAYING, NetSession.STATE_SERVING]:
		_start_countdown()


func _on_listing_changed(_is_listed: bool, reason: String) -> void:
	if not reason.is_empty():
		ArenaMain.complain(reason)


## A match that is running ends for a reason of its own.
func _on_room_left(reason: String) -> void:
	if not reason.is_empty() and _session.state == NetSession.STATE_OFFLINE:
		fail(reason)


func _on_ended(reason: String) -> void:
	if _is_quitting or (ArenaMain.is_headless() and not _report.failure.is_empty()):
		return
	_report.failure = reason
	if not reason.is_empty():
		ArenaMain.complain(reason)
	if _is_draining or ArenaMain.is_headless() or _flags.has("swarm"):
		quit.call_deferred(0 if reason.is_empty() else 1)
	else:
		_start_countdown()


func _terminate() -> void:
	if not _session.listening_address.is_empty() and not _is_draining:
		# NetDedicated drains the server, and then the session ends.
		_is_draining = true
	else:
		quit()


func _start_countdown() -> void:
	if _flags.has("seconds") and not is_processing():
		_deadline_usec = Time.get_ticks_usec() + int(_flags.values.seconds * USEC)
		set_process(true)


func _check_written(flag: String, status: Error) -> int:
	if status != OK:
		ArenaMain.complain("--%s: cannot write '%s': %s" % [flag, _flags.values[flag], error_string(status)])
	return 0 if status == OK else 1
