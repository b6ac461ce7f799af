class_name ArenaSettings
extends RefCounted
## The player's settings, and their file of [code]key = value[/code] lines.
##
## Each line stands alone, so a damaged one costs only its own setting, and saving rewrites only the lines that changed.
## It is no [ConfigFile], since loading one of those can make objects and run scripts.

signal changed

const PATH: String = "user://arena_settings.txt"
const VERSION: int = 1
const MAX_BYTES: int = 65536
const DEFAULTS: Dictionary[String, Variant] = {
	"sensitivity": 1.0, "field_of_view": 72.0, "volume": 100.0, "microphone": true, "microphone_device": "Default"
}
const RANGES: Dictionary[String, Vector2] = {
	"sensitivity": Vector2(0.1, 4.0), "field_of_view": Vector2(50.0, 100.0), "volume": Vector2(0.0, 100.0)
}

## Each setting by its key. Change one with [method change].
var values: Dictionary[String, Variant] = DEFAULTS.duplicate()
## What is wrong with the file, for the player, or empty.
var problem: String = ""

var _path: String
var _unsaved: Dictionary[String, Variant] = {}


## Without a path, the settings are the defaults and are not stored.
func _init(path: String = "") -> void:
	_path = path
	for line: String in _read_lines():
		var key: String = _key_of(line)
		if DEFAULTS.has(key):
			_take(key, _value_of(line))


func change(key: String, value: Variant) -> void:
	values[key] = value
	_unsaved[key] = value
	changed.emit()


## Stores what has changed. Says whether all is well, and otherwise sets [member problem].
func save() -> bool:
	if _unsaved.is_empty() or _path.is_empty():
		return true
	# Another copy of the game may have changed the file.
	var lines: Array = Array(_read_lines())
	if not problem.is_empty():
		return false
	lines = lines.filter(func(line: String) -> bool: return _key_of(line) != "version")
	lines = lines.filter(func(line: String) -> bool: return not _unsaved.has(_key_of(line)))
	lines.push_front("version = %d" % VERSION)
	for key: String in _unsaved:
		lines.append("%s = %s" % [key, str(_unsaved[key]).strip_escapes()])
	var error: Error = NetFiles.save(_path, ("\n".join(lines) + "\n").to_utf8_buffer())
	if error == OK:
		_unsaved.clear()
	else:
		problem = "The settings cannot be saved to %s: %s." % [_path, error_string(error)]
	return error == OK


func _take(key: String, text: String) -> void:
	if DEFAULTS[key] is float and text.is_valid_float():
		values[key] = clampf(float(text), RANGES[key].x, RANGES[key].y)
	elif DEFAULTS[key] is bool and text.to_lower() in ["true", "on", "false", "off"]:
		values[key] = text.to_lower() in ["true", "on"]
	elif DEFAULTS[key] is String and not text.is_empty():
		values[key] = text
	else:
		problem = "The line for %s in %s cannot be read, so it has its default." % [key, _path]


## The file's lines. One that must be left alone gives none, and sets [member problem].
func _read_lines() -> PackedStringArray:
	problem = ""
	if not FileAccess.file_exists(_path):
		return []
	var file: FileAccess = FileAccess.open(_path, FileAccess.READ)
	if file == null or file.get_length() > MAX_BYTES:
		problem = "%s cannot be read, or is over 64 KiB. Remove it to store your settings." % _path
		return []
	var lines: PackedStringArray = _decode(file.get_buffer(file.get_length())).split("\n", false)
	for line: String in lines:
		if _key_of(line) == "version" and float(_value_of(line)) > VERSION:
			problem = "The settings were saved by a newer version of the game, and are left as they are."
			return []
	return lines


## Notepad may save UTF-16, and a crash can leave a run of zeros, at which the text would otherwise end.
static func _decode(bytes: PackedByteArray) -> String:
	if bytes.slice(0, 2).hex_encode() in ["fffe", "feff"]:
		return bytes.get_string_from_utf16()
	for index: int in bytes.size():
		if bytes[index] == 0:
			bytes[index] = ord("\n")
	return bytes.get_string_from_utf8()


static func _key_of(line: String) -> String:
	return line.get_slice("=", 0).strip_edges().to_lower()


static func _value_of(line: String) -> String:
	return line.substr(line.find("=") + 1).strip_edges()
