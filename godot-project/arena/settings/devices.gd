class_name ArenaDevices
extends RefCounted
## Carries the player's settings over to the mouse, the stick, the speakers and the microphone.

## At a sensitivity of 1: radians for each count of the mouse, and for each second of the stick.
var _mouse_speed: float
var _stick_speed: float
var _settings: ArenaSettings
var _driver: PredictionDriver
var _voice: ArenaVoice


func _init(settings: ArenaSettings, driver: PredictionDriver, voice: ArenaVoice) -> void:
	_mouse_speed = driver.mouse_sensitivity
	_stick_speed = driver.stick_sensitivity
	_settings = settings
	_driver = driver
	_voice = voice
	settings.changed.connect(_apply)
	_apply()


func _apply() -> void:
	var values: Dictionary[String, Variant] = _settings.values
	_driver.mouse_sensitivity = _mouse_speed * values.sensitivity
	_driver.stick_sensitivity = _stick_speed * values.sensitivity
	AudioServer.set_bus_volume_linear(0, values.volume / 100.0)
	_voice.may_listen = values.microphone
	# A headset that is unplugged today stays chosen for tomorrow.
	var is_present: bool = values.microphone_device in AudioServer.get_input_device_list()
	var device: String = values.microphone_device if is_present else "Default"
	if AudioServer.input_device != device:
		_voice.close_microphone()
		AudioServer.input_device = device
