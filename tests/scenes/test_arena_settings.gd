extends GutTest
## The demo's settings: their screen, what they change, and their file.

const ArenaMatch = preload("arena/arena_match.gd")
const Voice = preload("res://godot-project/arena/voice/voice.tscn")

var _folder
var _path


func before_each():
	_folder = DirAccess.create_temp("settings")
	_path = _folder.get_current_dir().path_join("settings.txt")


func after_each():
	AudioServer.set_bus_volume_linear(0, 1.0)
	_folder = null


func _from(bytes):
	NetFiles.save(_path, bytes.to_utf8_buffer() if bytes is String else bytes)
	return ArenaSettings.new(_path)


func test_the_pause_menu_changes_and_stores_every_setting():
	var arena = add_child_autofree(ArenaMatch.new())
	var player = arena.add_player()
	var settings = ArenaSettings.new(_path)
	var voice = Voice.instantiate()
	player.add_child(voice)
	var usual = player.driver.mouse_sensitivity
	var devices = ArenaDevices.new(settings, player.driver, voice)
	var screen = arena.open_screen(player, settings)
	screen.get_node("%Settings").pressed.emit()
	var page = screen.get_node("%SettingsScreen")
	page.get_node("%Sensitivity").value = 2.0
	page.get_node("%FieldOfView").value = 90.0
	page.get_node("%Volume").value = 25.0
	page.get_node("%Microphone").button_pressed = false
	page.get_node("%Done").pressed.emit()
	await wait_process_frames(2)
	assert_almost_eq(player.driver.mouse_sensitivity, 2.0 * usual, 1e-6)
	assert_almost_eq(AudioServer.get_bus_volume_linear(0), 0.25, 1e-4)
	assert_eq([screen.camera.fov, voice.may_listen, page.visible], [90.0, false, false])
	assert_eq(ArenaSettings.new(_path).values.values(), [2.0, 90.0, 25.0, false, "Default"])


func test_a_hand_typed_file_keeps_its_good_lines_and_all_that_was_not_changed():
	var text = "# mine\r\nVolume=30\r\nsensitivity = fast\nfield_of_view = 1e9\nmicrophone = OFF\nhat = red\n"
	var settings = _from(text + "microphone_device = Mic = 2")
	assert_eq(settings.values.values(), [1.0, 100.0, 30.0, false, "Mic = 2"])
	assert_string_contains(settings.problem, "sensitivity")
	settings.change("sensitivity", 1.5)
	assert_true(settings.save())
	for line in ["version = 1", "# mine", "Volume=30", "hat = red", "sensitivity = 1.5"]:
		assert_string_contains(FileAccess.get_file_as_string(_path), line)
	assert_eq(ArenaSettings.new(_path).problem, "")


func test_a_file_that_is_cut_or_zeroed_anywhere_keeps_its_other_lines():
	var whole = "version = 1\nvolume = 30\nmicrophone = false\nfield_of_view = 80\n".to_utf8_buffer()
	for size in range(24, whole.size()):
		assert_eq(_from(whole.slice(0, size)).values.volume, 30.0)
	for index in range(10, 28):
		whole[index] = 0
	assert_eq(_from(whole).values.field_of_view, 80.0)
	assert_eq(_from(PackedByteArray([255, 254]) + "volume = 5".to_utf16_buffer()).values.volume, 5.0)


func test_a_newer_or_a_huge_file_is_left_alone():
	for text in ["version = 2\nvolume = 0.5\n", "volume = 5\n".repeat(9000)]:
		var settings = _from(text)
		assert_eq(settings.values, ArenaSettings.DEFAULTS)
		settings.change("volume", 10.0)
		assert_false(settings.save())
		assert_ne(settings.problem, "")
		assert_eq(FileAccess.get_file_as_string(_path), text)


func test_two_copies_of_the_game_keep_each_others_changes():
	var copies = [ArenaSettings.new(_path), ArenaSettings.new(_path)]
	copies[0].change("volume", 10.0)
	copies[1].change("field_of_view", 60.0)
	assert_true(copies[0].save() and copies[1].save())
	assert_eq(ArenaSettings.new(_path).values.values(), [1.0, 60.0, 10.0, true, "Default"])
