class_name NetGraph
extends PanelContainer
## Plots the last 12 seconds of a client's link. Instance [code]net_graph.tscn[/code] and set [member session].
##
## It shows round trip, loss, bandwidth each way, interpolation delay and corrections, and does no work while hidden.
## The panel and the labels follow your [Theme].

const _SAMPLE_SECONDS: float = 0.1

## The session whose [method NetSession.get_client_stats] is plotted.
@export var session: NetSession

var _since_sample: float = 0.0
var _corrections: int = -1


func _notification(what: int) -> void:
	if what in [NOTIFICATION_READY, NOTIFICATION_VISIBILITY_CHANGED]:
		set_process(is_visible_in_tree())
		_corrections = -1


func _process(delta: float) -> void:
	_since_sample += delta
	if _since_sample < _SAMPLE_SECONDS or session == null or session.state != NetSession.STATE_PLAYING:
		return
	_since_sample = fmod(_since_sample, _SAMPLE_SECONDS)
	var stats: Dictionary = session.get_client_stats()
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
