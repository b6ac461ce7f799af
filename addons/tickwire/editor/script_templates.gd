@tool
extends RefCounted
## Offers the scripts in [code]templates/[/code] in the Attach Script dialog.
##
## Godot reads templates from one folder of the project, which is the game's own, and one of the editor's settings.
## They are copied to the latter, where they show only for classes of Tickwire.

const _SOURCE: String = "res://addons/tickwire/editor/templates"
## Godot leaves every "meta" line out of the script that it makes.
const _MARK: String = "# meta-tickwire: Kept up to date by the addon. Remove this line to keep your changes.\n"


## Copies each template into [param folder], except over a file that its user has taken over.
static func install(folder: String) -> void:
	for base: String in DirAccess.get_directories_at(_SOURCE):
		for file: String in DirAccess.get_files_at(_SOURCE.path_join(base)):
			if file.get_extension() == "gd":
				var source: String = FileAccess.get_file_as_string(_SOURCE.path_join(base).path_join(file))
				var path: String = folder.path_join(base).path_join("tickwire_" + file)
				_write(path, _MARK + source.replace("extends " + base, "extends _BASE_"))


static func _write(path: String, text: String) -> void:
	if FileAccess.file_exists(path):
		var present: String = FileAccess.get_file_as_string(path)
		if present == text or not present.begins_with(_MARK):
			return
	# Settings that cannot be written cost only the templates.
	NetFiles.save(path, text.to_utf8_buffer())
