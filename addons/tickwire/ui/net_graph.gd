@icon("../icons/NetGraph.svg")
class_name NetGraph
extends PanelContainer
## Plots the last 12 seconds of a client's link. Instance [code]net_graph.tscn[/code] and set [member session].
##
## It shows round trip, loss, bandwidth each way, interpolation delay and corrections, and does no work while hidden.
## The panel and the labels follow your [Theme].

const _PLOT: GDScript = preload("net_graph_plot.gd")
const _SAMPLE_MSEC: int = 100

## The session whose [method NetSession.get_client_stats] is plotted.
@export var session: NetSession

var _sampled_msec: int = 0
var _corrections: int = -1


func _notification(what: int) -> void:
	if what in [NOTIFICATION_READY, NOTIFICATION_VISIBILITY_CHANGED]:
		set_process(is_visible_in_tree())
		_corrections = -1
		_sampled_msec = Time.get_ticks_msec()


# Godot shortens the delta of a slow frame and scales it with the game's time, so the plots follow the real clock.
func _process(_delta: float) -> void:
	var due: int = floori(float(Time.get_ticks_msec() - _sampled_msec) / _SAMPLE_MSEC)
	_sampled_msec += due * _SAMPLE_MSEC
	if due == 0 or session == null or session.state != NetSession.STATE_PLAYING:
		return
	var stats: Dictionary = session.get_client_stats()
	for _index: int in mini(due, _PLOT.SAMPLES):
		_sample(stats)


func _sample(stats: Dictionary) -> void:
	_plot(%RoundTrip, stats.rtt_ms, "%.0f ms" % stats.rtt_ms)
	_plot(%Loss, stats.loss_percent, "%.1f %%" % stats.loss_percent)
	_plot(%Received, stats.bytes_received_per_s, "%.1f kB/s" % (stats.bytes_received_per_s / 1000.0))
	_plot(%Sent, stats.bytes_sent_per_s, "%.1f kB/s" % (stats.bytes_sent_per_s / 1000.0))
	_plot(%Interpolation, stats.interpolation_ms, "%.0f ms" % stats.interpolation_ms)
	_plot(%Corrections, 0 if _corrections < 0 else maxi(stats.corrections - _corrections, 0), str(stats.corrections))
	_corrections = stats.corrections


func _plot(plot: Control, value: float, text: String) -> void:
	plot.add(value)
	plot.get_node(^"Value").text = text
