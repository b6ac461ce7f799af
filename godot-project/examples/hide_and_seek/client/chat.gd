extends VBoxContainer
## What the players say, and who has found whom. Chat is a passed-on message, so the rules have no code for it.

const MAX_LINES: int = 6
## The [member NetField.max_length] of the message's text.
const MAX_BYTES: int = 120

var _lines: PackedStringArray = []

@onready var _entry: LineEdit = %Entry
@onready var _session: NetSession = owner.session


func _ready() -> void:
	_session.message_received.connect(_on_message)
	_session.ended.connect(_clear.unbind(1))
	_entry.text_submitted.connect(_say)
	_entry.editing_toggled.connect(_set_typing)


func _unhandled_key_input(event: InputEvent) -> void:
	if is_visible_in_tree() and event.is_pressed() and event.physical_keycode == KEY_T:
		accept_event()
		_set_typing(true)
		_entry.grab_focus()


func _set_typing(is_typing: bool) -> void:
	_entry.visible = is_typing
	_session.driver.use_devices = not is_typing


func _say(typed: String) -> void:
	var text: String = typed.strip_edges()
	while text.to_utf8_buffer().size() > MAX_BYTES:
		text = text.left(-1)
	if not text.is_empty():
		# The sender gets no copy.
		var is_sent: bool = _session.send_message("chat", {"text": text}) == OK
		_add("You: " + text if is_sent else "That was not sent. Wait a moment.")
	_entry.clear()
	_set_typing(false)


func _on_message(message: StringName, data: Dictionary, sender_id: int) -> void:
	var sender: NetPlayer = _session.get_player(sender_id)
	if message == &"chat" and sender != null:
		_add("%s: %s" % [sender.name, data.text])
	elif message == &"found":
		_add("%s found %s!" % [data.seeker, data.hider])


func _add(line: String) -> void:
	# Without line breaks, nobody can forge a line of someone else's.
	_lines.append(line.strip_escapes().replace("\u2028", " ").replace("\u2029", " ").replace("\u0085", " "))
	_lines = _lines.slice(-MAX_LINES)
	%Log.text = "\n".join(_lines)


func _clear() -> void:
	_lines.clear()
	%Log.text = ""
	_set_typing(false)
