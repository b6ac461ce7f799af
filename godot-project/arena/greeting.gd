class_name ArenaGreeting
extends Node
## Welcomes each guest, to show that a project's ordinary [code]@rpc[/code] runs over Tickwire's connection.

## The server's welcome has come.
signal received(text: String)

## The session whose transport carries the call.
@export var session: NetSession


func _enter_tree() -> void:
	# An API of its own lets several sessions share a process. A game with one sets only the peer.
	get_tree().set_multiplayer(SceneMultiplayer.new(), get_path())


func _ready() -> void:
	session.state_changed.connect(_on_state_changed)
	multiplayer.peer_connected.connect(_on_peer_connected)


func _exit_tree() -> void:
	get_tree().set_multiplayer(null, get_path())


func _on_state_changed(state: int) -> void:
	multiplayer.multiplayer_peer = null if state == NetSession.STATE_OFFLINE else session.transport


func _on_peer_connected(id: int) -> void:
	if multiplayer.is_server():
		_welcome.rpc_id(id, "Welcome to %s." % session.server_name)


@rpc("authority", "reliable")
func _welcome(text: String) -> void:
	received.emit(text)
