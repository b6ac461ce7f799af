extends ArenaFeed
## Says who killed whom, and with what.

const CAUSE_COLOR: Color = Color(0.85, 0.88, 0.95)
const HEADSHOT_COLOR: Color = Color(1.0, 0.82, 0.2)

@onready var _screen: ArenaScreen = owner


func _ready() -> void:
	_screen.session.message_received.connect(_on_message)


func _on_message(message: StringName, data: Dictionary, _sender_id: int) -> void:
	if message != &"kill":
		return
	var texts: Array[String] = ["[%s]" % ("headshot" if data.headshot else data.cause), _screen.name_of(data.victim)]
	var colors: Array[Color] = [HEADSHOT_COLOR if data.headshot else CAUSE_COLOR, _screen.color_of(data.victim)]
	if data.killer not in [0, data.victim]:
		texts.push_front(_screen.name_of(data.killer))
		colors.push_front(_screen.color_of(data.killer))
	add_parts(texts, colors)
