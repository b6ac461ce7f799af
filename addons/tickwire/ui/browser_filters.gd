extends HBoxContainer
## The browser's filters.

signal changed


func _ready() -> void:
	%Words.text_changed.connect(changed.emit.unbind(1))
	for box: CheckBox in [%NotFull, %NotEmpty, %NoPassword, %Compatible]:
		box.toggled.connect(changed.emit.unbind(1))


## The servers that pass every filter.
func sift(servers: Array[Dictionary]) -> Array[Dictionary]:
	for word: String in %Words.text.split(" ", false):
		servers = servers.filter(_mentions.bind(word))
	if %NotFull.button_pressed:
		servers = servers.filter(_has_seat)
	if %NotEmpty.button_pressed:
		servers = servers.filter(func(server: Dictionary) -> bool: return server.players > 0)
	if %NoPassword.button_pressed:
		servers = servers.filter(func(server: Dictionary) -> bool: return not server.get("has_password", false))
	if %Compatible.button_pressed:
		servers = servers.filter(func(server: Dictionary) -> bool: return server.compatible)
	return servers


func _mentions(server: Dictionary, word: String) -> bool:
	var texts: Array = [server.name, server.level, server.address] + server.get("tags", {}).values()
	return " ".join(texts).containsn(word)


## Only the hub knows of seats that are reserved.
func _has_seat(server: Dictionary) -> bool:
	return server.get("free_seats", server.max_players - server.players) > 0
