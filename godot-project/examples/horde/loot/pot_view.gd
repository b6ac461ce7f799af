extends NetView3D
## Shows a pot until it is broken, and then its shards.


func _ready() -> void:
	$Pot.visible = alive
	alive_changed.connect(_on_alive_changed)


func _on_alive_changed(is_whole: bool) -> void:
	$Pot.visible = is_whole
	if not is_whole:
		get_tree().call_group(&"effects", &"play", "Shards", position)
