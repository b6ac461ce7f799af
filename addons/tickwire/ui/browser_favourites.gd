extends RefCounted
## The file of the player's favourite servers.
##
## It is JSON, which cannot hold an object or a script. Each server has a line of its own, so that the rest can be read
## when part of the file is damaged. A damaged file is copied aside before it is replaced.

const _VERSION: int = 1
const _MAX_SERVERS: int = 256
const _MAX_TEXT: int = 280
const _MAX_BYTES: int = 1 << 20

## Each favourite's name, by its address.
var servers: Dictionary[String, String] = {}
## What is wrong with the file, for the player, or empty.
var problem: String = ""

var _path: String
var _is_damaged: bool = false


func _init(path: String) -> void:
	_path = path
	_read()


## Adds or removes a server, and saves. Returns why it could not, or an empty string.
func set_favourite(address: String, title: String, is_favourite: bool) -> String:
	# Another copy of the game may have changed the file.
	_read()
	if not problem.is_empty() and not _is_damaged:
		return problem
	if not is_favourite:
		servers.erase(address)
	elif servers.size() < _MAX_SERVERS or servers.has(address):
		servers[address] = title.left(_MAX_TEXT)
	else:
		return tr("There is room for %d favourites. Remove one first.") % _MAX_SERVERS
	var error: Error = _write()
	_read()
	return "" if error == OK else tr("The favourites cannot be saved to %s: %s.") % [_path, error_string(error)]


func _read() -> void:
	servers.clear()
	problem = ""
	_is_damaged = false
	if not FileAccess.file_exists(_path):
		return
	var file: FileAccess = FileAccess.open(_path, FileAccess.READ)
	if file == null:
		problem = tr("The favourites cannot be read from %s: %s.") % [_path, error_string(FileAccess.get_open_error())]
		return
	var text: String = _decode(file.get_buffer(mini(file.get_length(), _MAX_BYTES)))
	var whole: Variant = _parse(text)
	var version: Variant = whole.get("version") if whole is Dictionary else null
	if version is float and version > _VERSION:
		problem = tr("The favourites were saved by a newer version of the game, and are left as they are.")
	elif version is float and whole.get("servers") is Array:
		_is_damaged = whole.servers.map(_take).has(false)
	else:
		_is_damaged = true
		for line: String in text.split("\n", false):
			_take(_parse(line.strip_edges().trim_suffix(",")))
	if _is_damaged:
		problem = tr("The favourites file is damaged. What could be read of it is listed.")


## A crash can leave a run of zeros in a file, at which the text would otherwise end.
func _decode(bytes: PackedByteArray) -> String:
	for index: int in bytes.size():
		if bytes[index] == 0:
			bytes[index] = ord("\n")
	return bytes.get_string_from_utf8()


func _parse(text: String) -> Variant:
	var json: JSON = JSON.new()
	return json.data if json.parse(text) == OK else null


func _take(entry: Variant) -> bool:
	if entry is not Dictionary or entry.get("address") is not String or entry.get("name") is not String:
		return false
	if entry.address.is_empty() or entry.address.length() > _MAX_TEXT or servers.size() == _MAX_SERVERS:
		return false
	servers[entry.address] = entry.name.strip_escapes().left(_MAX_TEXT)
	return true


func _write() -> Error:
	var error: Error = _copy_aside() if _is_damaged else OK
	if error != OK:
		return error
	var lines: PackedStringArray = []
	for address: String in servers:
		lines.append(JSON.stringify({"address": address, "name": servers[address]}))
	var text: String = '{"version": %d, "servers": [\n%s\n]}\n' % [_VERSION, ",\n".join(lines)]
	return NetFiles.save(_path, text.to_utf8_buffer())


func _copy_aside() -> Error:
	var aside: String = "%s.damaged-%s" % [_path, FileAccess.get_md5(_path).left(8)]
	return NetFiles.save(aside, FileAccess.get_file_as_bytes(_path))
