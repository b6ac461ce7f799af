extends SceneTree
## Runs the demo unchanged, with the flags after [code]--[/code], and prints a sample of its statistics each second.

var _arena: Node
## The ticks between snapshots that each player had at the last sample.
var _intervals: Dictionary[int, int] = {}
var _step_downs: int = 0


func _initialize() -> void:
	_arena = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(_arena)
	var timer: Timer = Timer.new()
	timer.autostart = true
	timer.timeout.connect(_print_sample)
	root.add_child(timer)


func _print_sample() -> void:
	var totals: Dictionary = {"frames": Engine.get_process_frames()}
	var server: Dictionary = _arena.get_node("Session").get_server_stats()
	totals.merge(server)
	for phase: String in server.get("phase_ms", {}):
		totals[phase + "_ms"] = server.phase_ms[phase] * server.ticks
	if not server.is_empty():
		totals.tick_ms = server.tick_ms_mean * server.ticks
	for player: int in server.get("links", {}):
		var link: Dictionary = server.links[player]
		_step_downs += int(link.snapshot_interval > _intervals.get(player, 1))
		_intervals[player] = link.snapshot_interval
		for key: String in ["bytes_sent", "packets_sent"]:
			totals[key] = totals.get(key, 0) + link[key]
	totals.step_downs = _step_downs
	var clients: Array[Dictionary] = _arena.get_node("Swarm").get_client_stats()
	for index: int in clients.size():
		totals.players = clients.size()
		totals["snapshots_%d" % index] = clients[index].snapshots
	var words: PackedStringArray = ["sample"]
	for key: String in totals:
		if totals[key] is int or totals[key] is float:
			words.append("%s=%f" % [key, totals[key]])
	print(" ".join(words))
