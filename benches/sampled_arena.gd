extends SceneTree
## Runs the demo unchanged, with the flags after [code]--[/code], and prints a sample of its statistics each second.

var _arena: Node


func _initialize() -> void:
	_arena = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(_arena)
	var timer: Timer = Timer.new()
	timer.autostart = true
	timer.timeout.connect(_print_sample)
	root.add_child(timer)


func _print_sample() -> void:
	var totals: Dictionary = {}
	var server: Dictionary = _arena.get_node("Session").get_server_stats()
	totals.merge(server)
	for phase: String in server.get("phase_ms", {}):
		totals[phase + "_ms"] = server.phase_ms[phase] * server.ticks
	if not server.is_empty():
		totals.tick_ms = server.tick_ms_mean * server.ticks
	for link: Dictionary in server.get("links", {}).values():
		for key: String in ["bytes_sent", "packets_sent"]:
			totals[key] = totals.get(key, 0) + link[key]
	var clients: Array[Dictionary] = _arena.get_node("Swarm").get_client_stats()
	for index: int in clients.size():
		totals.players = clients.size()
		totals["snapshots_%d" % index] = clients[index].snapshots
	var words: PackedStringArray = ["sample"]
	for key: String in totals:
		if totals[key] is int or totals[key] is float:
			words.append("%s=%f" % [key, totals[key]])
	print(" ".join(words))
