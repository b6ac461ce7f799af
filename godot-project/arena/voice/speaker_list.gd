extends VBoxContainer
## Lists who is speaking, above the last notice about voice.

const NOTICE_SECONDS: float = 5.0
const OWN_COLOR: Color = Color(1.0, 0.75, 0.3)
const OTHERS_COLOR: Color = Color(0.55, 1.0, 0.7)

var _lines: Dictionary[int, Label] = {}
var _fade: Tween

@onready var _voice: ArenaVoice = owner
@onready var _notice: Label = %Notice


func _ready() -> void:
	_voice.speaking_changed.connect(_on_speaking_changed)
	_voice.noticed.connect(_show_notice)


func _on_speaking_changed(id: int, speaking: bool) -> void:
	if _lines.has(id):
		_lines[id].free()
		_lines.erase(id)
	if speaking:
		_lines[id] = _make_line(id)
		%Speakers.add_child(_lines[id])


func _make_line(id: int) -> Label:
	var player: NetPlayer = _voice.session.get_player(id)
	var line: Label = Label.new()
	line.theme_type_variation = &"HudLabel"
	line.horizontal_alignment = HORIZONTAL_ALIGNMENT_RIGHT
	line.text = "%s  •)))" % ("Somebody" if player == null else player.name)
	line.self_modulate = OWN_COLOR if id == _voice.session.local_player_id else OTHERS_COLOR
	return line


func _show_notice(text: String) -> void:
	if _fade != null:
		_fade.kill()
	_notice.text = text
	_notice.show()
	_fade = create_tween()
	_fade.tween_callback(_notice.hide).set_delay(NOTICE_SECONDS)
