class_name ArenaFeed
extends VBoxContainer
## A short list of lines that fade away. Its labels are plain, so players' text is never markup and never translated.

const FADE_SECONDS: float = 0.5

@export var max_lines: int = 5
@export var seconds: float = 6.0


## Adds a line made of texts, each in the colour at the same index. With [param wraps], the last one fills the width.
func add_parts(texts: Array[String], colors: Array[Color], wraps: bool = false) -> void:
	if get_child_count() >= max_lines:
		get_child(0).free()
	var line: HBoxContainer = HBoxContainer.new()
	line.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	line.mouse_filter = Control.MOUSE_FILTER_IGNORE
	line.alignment = BoxContainer.ALIGNMENT_END
	var label: Label
	for index: int in texts.size():
		label = Label.new()
		label.theme_type_variation = &"HudLabel"
		label.size_flags_vertical = Control.SIZE_SHRINK_BEGIN
		label.text = texts[index]
		label.self_modulate = colors[index]
		line.add_child(label)
	if wraps:
		label.size_flags_horizontal = Control.SIZE_EXPAND_FILL
		label.autowrap_mode = TextServer.AUTOWRAP_WORD_SMART
		label.max_lines_visible = 3
	add_child(line)
	var fade: Tween = line.create_tween()
	fade.tween_property(line, ^"modulate:a", 0.0, FADE_SECONDS).set_delay(seconds)
	fade.tween_callback(line.queue_free)
