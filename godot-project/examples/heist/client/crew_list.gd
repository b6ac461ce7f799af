extends MultiplayerSpawner
## Keeps a line for each thief on every machine, with Godot's own spawner over the session's transport.

@export var session: NetSession

@onready var _lines: Node = get_node(spawn_path)


func _ready() -> void:
	spawn_function = _make_line
	session.state_changed.connect(_on_state_changed)
	session.player_joined.connect(_on_player_joined)
	session.player_left.connect(_on_player_left)


## The session ends its match as it leaves the tree, by when this node has no [member Node.multiplayer].
func _exit_tree() -> void:
	session.state_changed.disconnect(_on_state_changed)
	session.player_left.disconnect(_on_player_left)
	multiplayer.multiplayer_peer = null


func _on_state_changed(state: int) -> void:
	multiplayer.multiplayer_peer = null if state == NetSession.STATE_OFFLINE else session.transport
	if state == NetSession.STATE_OFFLINE:
		for line: Node in _lines.get_children():
			line.queue_free()


func _on_player_joined(player: NetPlayer) -> void:
	if multiplayer.is_server() and not player.is_bot:
		spawn({"id": player.id, "name": player.name})


func _on_player_left(player: NetPlayer, _reason: String) -> void:
	var line: Node = _lines.get_node_or_null(str(player.id))
	if line and multiplayer.has_multiplayer_peer() and multiplayer.is_server():
		line.queue_free()


func _make_line(thief: Dictionary) -> Node:
	var line: Label = Label.new()
	line.name = str(thief.id)
	line.text = thief.name
	line.auto_translate_mode = Node.AUTO_TRANSLATE_MODE_DISABLED
	return line
