class_name ArenaSettingsScreen
extends Control
## Edits the player's settings. A change works at once, and is stored when the screen closes.

signal closed

var _settings: ArenaSettings = ArenaSettings.new()


func _ready() -> void:
	%Microphone.toggled.connect(func(is_on: bool) -> void: _settings.change("microphone", is_on))
	%Device.item_selected.connect(func(_index: int) -> void: _settings.change("microphone_device", %Device.text))
	%Done.pressed.connect(close)
	_bind(%Sensitivity, "sensitivity", "%.2f")
	_bind(%FieldOfView, "field_of_view", "%d°")
	_bind(%Volume, "volume", "%d%%")


func _exit_tree() -> void:
	_settings.save()


func _input(event: InputEvent) -> void:
	if is_visible_in_tree() and (event.is_action_pressed(&"ui_cancel") or event.is_action_pressed(&"pause")):
		get_viewport().set_input_as_handled()
		close()


func open(settings: ArenaSettings) -> void:
	_settings = settings
	%Sensitivity.value = settings.values.sensitivity
	%FieldOfView.value = settings.values.field_of_view
	%Volume.value = settings.values.volume
	%Microphone.set_pressed_no_signal(settings.values.microphone)
	_list_devices()
	_show_problem()
	show()
	%Done.grab_focus()


## A failure to save keeps the screen open once, so that the player can read why.
func close() -> void:
	if not _settings.save() and %Problem.text != _settings.problem:
		_show_problem()
		return
	hide()
	closed.emit()


func _bind(slider: HSlider, key: String, format: String) -> void:
	var label: Label = slider.get_parent().get_child(slider.get_index() + 1)
	slider.min_value = snappedf(ArenaSettings.RANGES[key].x, slider.step)
	slider.max_value = ArenaSettings.RANGES[key].y
	label.text = format % slider.value
	slider.value_changed.connect(
		func(value: float) -> void:
			label.text = format % value
			if visible:
				_settings.change(key, value)
	)


func _list_devices() -> void:
	var devices: PackedStringArray = AudioServer.get_input_device_list()
	if _settings.values.microphone_device not in devices:
		devices.append(_settings.values.microphone_device)
	%Device.clear()
	for device: String in devices:
		%Device.add_item(device)
	%Device.select(devices.find(_settings.values.microphone_device))


func _show_problem() -> void:
	%Problem.text = _settings.problem
	%Problem.visible = not _settings.problem.is_empty()
