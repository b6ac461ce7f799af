@tool
extends GridContainer
## The last 12 seconds of a match, as the strips of the in-game net graph, with the server's beside them.

const _PLOT: GDScript = preload("../ui/net_graph_plot.gd")
## Each strip's title, colour, and the least value that its top stands for.
const _STRIPS: Dictionary[String, Array] = {
	"Round trip": [Color(0.2, 0.7, 0.95), 100.0],
	"Received": [Color(0.25, 0.8, 0.5), 10.0],
	"Interpolation": [Color(0.7, 0.52, 1.0), 100.0],
	"Server tick": [Color(0.95, 0.5, 0.75), 2.0],
	"Loss": [Color(1.0, 0.42, 0.42), 10.0],
	"Sent": [Color(0.6, 0.78, 0.25), 5.0],
	"Corrections": [Color(0.95, 0.68, 0.25), 3.0],
	"Server sent": [Color(0.25, 0.78, 0.75), 10.0],
}

var _plots: Dictionary[String, Control] = {}
var _last: Dictionary = {}
var _tick_ms: float = 0.0


## Empties the graph. The next sample decides which strips it has.
func clear() -> void:
	for plot: Control in _plots.values():
		plot.free()
	_plots.clear()
	_last = {}
	_tick_ms = 0.0


## Adds a point to each strip.
func add_sample(sample: Dictionary) -> void:
	if _last.is_empty():
		_last = sample
		for title: String in _STRIPS:
			if sample.has("server" if title.begins_with("Server") else "client"):
				_add_strip(title)
		columns = ceili(_plots.size() / 2.0)
	if sample.has("client"):
		var client: Dictionary = sample.client
		_plot("Round trip", client.rtt_ms, "%.0f ms")
		_plot("Loss", client.loss_percent, "%.1f %%")
		_plot("Received", client.bytes_received_per_s / 1000.0, "%.1f kB/s")
		_plot("Sent", client.bytes_sent_per_s / 1000.0, "%.1f kB/s")
		_plot("Interpolation", client.interpolation_ms, "%.0f ms")
		_plot("Corrections", maxi(client.corrections - _last.client.corrections, 0), "%d", client.corrections)
	if sample.has("server"):
		var ticks: int = sample.server.ticks - _last.server.ticks
		if ticks > 0:
			_tick_ms = (sample.server.busy_ms - _last.server.busy_ms) / ticks
		_plot("Server tick", _tick_ms, "%.2f ms")
		_plot("Server sent", sample.server.bytes_sent_per_s / 1000.0, "%.1f kB/s")
	_last = sample


func _plot(title: String, value: float, format: String, shown: float = value) -> void:
	_plots[title].add(value)
	_plots[title].get_child(0).text = title + "\n" + format % shown


func _add_strip(title: String) -> void:
	var plot: Control = _PLOT.new()
	plot.name = title
	plot.color = _STRIPS[title][0]
	plot.least_top = _STRIPS[title][1]
	plot.custom_minimum_size = Vector2(90, 48) * EditorInterface.get_editor_scale()
	plot.size_flags_horizontal = SIZE_EXPAND_FILL
	plot.size_flags_vertical = SIZE_EXPAND_FILL
	plot.clip_contents = true
	plot.add_child(Label.new())
	add_child(plot)
	_plots[title] = plot
