extends GutTest
## The ready-made replay list and viewer, on a recording of the demo.

const GAME = preload("res://godot-project/arena/arena_game.tres")
const List = preload("res://addons/tickwire/ui/replay_list.tscn")
const Screen = preload("res://godot-project/arena/client/screen.tscn")
const Duel = preload("fixtures/duel/duel.gd")


class MarkingRules:
	extends ArenaRules

	func _ready():
		super()
		await wait(1.0)
		add_replay_marker("[b]First blood[/b]")


var _folder
var _session
var _replay


func before_all():
	_folder = DirAccess.create_temp("viewer")
	var game = Duel.with(GAME.duplicate(), {"rules_script": MarkingRules})
	var settings = {"game": game, "rules_settings": {"bots": 2, "bot_mode": "roam"}, "player_name": "[i]Host"}
	var host = Duel.with(NetSession.new(), settings)
	host.add_child(Duel.with(NetRecorder.new(), {"folder": _folder.get_current_dir()}))
	add_child(host)
	host.host_private()
	await wait_until(func(): return host.get_server_stats().get("ticks", 0) > 180, 30)
	host.free()


func after_all():
	_folder = null


func before_each():
	_session = Duel.session(self, GAME)
	_replay = Duel.add(_session, NetReplay.new())


func _list():
	return add_child_autofree(Duel.with(List.instantiate(), {"replay": _replay, "folder": _folder.get_current_dir()}))


func _viewer():
	_list().get_node("%Play").pressed.emit()
	var screen = add_child_autofree(Duel.with(Screen.instantiate(), {"session": _session, "replay": _replay}))
	await wait_until(func(): return screen.subject != null, 10)
	return screen.get_node("%ReplayViewer")


func _press(viewer, key):
	viewer.get_viewport().push_input(Duel.with(InputEventKey.new(), {"physical_keycode": key, "pressed": true}))
	await wait_process_frames(3)


func test_the_list_shows_each_recording_and_says_why_one_will_not_play():
	var recording = NetReplay.list(_folder.get_current_dir())[0].path
	var junk = recording.get_base_dir().path_join("junk." + recording.get_extension())
	FileAccess.open(junk, FileAccess.WRITE).store_string("This is no recording at all, whatever its name says.")
	var list = _list()
	var rows = list.get_node("%Recordings").get_root().get_children()
	assert_eq(rows.map(func(row): return row.get_text(1)), ["foundry", ""])
	rows[1].select(0)
	assert_true(list.get_node("%Play").disabled)
	assert_string_contains(list.get_node("%Status").text, "junk")
	DirAccess.remove_absolute(junk)


func test_the_timeline_marks_moments_and_seeks_both_ways():
	var viewer = await _viewer()
	var timeline = viewer.get_node("%Timeline")
	viewer.get_node("%Pause").pressed.emit()
	assert_almost_eq(timeline.max_value, _replay.length, 0.001)
	assert_eq(timeline.get_tooltip(Vector2(timeline.place_of(timeline.markers[0]), 0)), "[b]First blood[/b]")
	for seconds in [2.5, 0.5]:
		timeline.value = seconds
		await wait_process_frames(3)
		assert_almost_eq(_replay.position, seconds, 0.02)
	assert_string_contains(viewer.get_node("%Time").text, "0:00.")


func test_keys_pause_and_step_and_the_menu_sets_the_speed():
	var viewer = await _viewer()
	await _press(viewer, KEY_SPACE)
	_replay.seek(1.0)
	await _press(viewer, KEY_PERIOD)
	await _press(viewer, KEY_PERIOD)
	await _press(viewer, KEY_COMMA)
	assert_true(_replay.paused)
	assert_almost_eq(_replay.position, 1.0 + 1.0 / 60.0, 0.001)
	viewer.get_node("%Speed").item_selected.emit(5)
	assert_eq(_replay.speed, 4.0)
	viewer.get_node("%Close").pressed.emit()
	await wait_process_frames(2)
	assert_eq([_session.state, viewer.visible], [NetSession.STATE_OFFLINE, false])


func test_the_camera_takes_any_players_eyes_or_flies_free():
	var viewer = await _viewer()
	var eyes = viewer.get_node("%Eyes")
	var camera = _session.driver.camera
	_replay.paused = true
	_replay.seek(2.0)
	await wait_process_frames(3)
	assert_eq(range(4).map(eyes.get_item_text), ["Free camera", "[i]Host", "Bot 1", "Bot 2"])
	eyes.item_selected.emit(3)
	await wait_process_frames(3)
	var eye = _session.get_view(eyes.get_item_id(3)).eye_position
	assert_lt(camera.global_position.distance_to(eye), 0.05)
	# A click comes before the frame in which the driver puts the camera at the eye.
	await get_tree().physics_frame
	eyes.item_selected.emit(0)
	await wait_process_frames(3)
	assert_eq(_replay.watched_player_id, 0)
	assert_gt(camera.global_position.distance_to(eye), 2.0)
	var facing = camera.global_rotation.y
	var drag = {"screen_relative": Vector2(100, 0), "button_mask": MOUSE_BUTTON_MASK_RIGHT}
	viewer.get_node("%FreeCamera")._unhandled_input(Duel.with(InputEventMouseMotion.new(), drag))
	assert_almost_eq(angle_difference(facing, camera.global_rotation.y), -0.3, 0.001)
