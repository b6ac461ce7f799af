extends ArenaFeed
## The chat log and its entry box. Chat is a passed-on message, so the rules have no code for it.

const NOTICE_COLOR: Color = Color(0.75, 0.88, 1.0)

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session
@onready var _entry: LineEdit = %ChatEntry


func _ready() -> void:
	_session.message_received.connect(_on_message)
	_session.player_joined.connect(_on_player_joined)
	_session.player_left.connect(_on_player_left)
	_entry.text_submitted.connect(_send)
	_entry.editing_toggled.connect(_entry.set_visible)


## Shows the entry box and gives it the keyboard.
func open() -> void:
	_entry.clear()
	_entry.show()
	_entry.grab_focus()


## Adds a line that comes from the game and not from a player.
func add_line(text: String) -> void:
	add_parts([text.strip_escapes()], [NOTICE_COLOR], true)


func _send(typed: String) -> void:
	var text: String = typed.strip_edges()
	# The field's limit is in bytes, and the entry box counts characters.
	while text.to_utf8_buffer().size() > _entry.max_length:
		text = text.left(-1)
	if not text.is_empty() and _screen.send(&"chat", {"text": text}):
		_add_said(_session.local_player_id, text)
	_entry.hide()


func _add_said(id: int, text: String) -> void:
	add_parts([_screen.name_of(id) + ":", text.strip_escapes()], [_screen.color_of(id), Color.WHITE], true)


func _on_message(message: StringName, data: Dictionary, sender_id: int) -> void:
	if message == &"chat":
		_add_said(sender_id, data.text)
	elif message == &"no_room":
		add_line("A barrier needs clear, level floor in front of you.")


func _on_player_joined(player: NetPlayer) -> void:
	if not player.is_bot and player.id != _session.local_player_id:
		add_line("%s is here." % player.name)


func _on_player_left(player: NetPlayer, _reason: String) -> void:
	add_line("%s has left." % player.name)
