@icon("../icons/NetWarnings.svg")
class_name NetWarnings
extends VBoxContainer
## Tells the player when the link hurts play. Instance [code]net_warnings.tscn[/code] and set [member session].
##
## It warns of a lost connection, of lost packets, of commands that reach the server too late, of a snapshot rate below
## the game's own, and of shots whose rewind was capped. Each warning is a [Label] of the theme type variation
## [code]NetWarning[/code].

const _SAMPLE_SECONDS: float = 0.25
const _LOSS_PERCENT: float = 2.0
## Events are counted over this many samples, so that a warning stays long enough to be read.
const _WINDOW: int = 8
## A stray late command is absorbed without the player noticing.
const _STARVATIONS: int = 3

## The session whose [method NetSession.get_client_stats] is watched.
@export var session: NetSession

var _since_sample: float = 0.0
var _samples: Array[Dictionary] = []


func _process(delta: float) -> void:
	_since_sample += delta
	if _since_sample < _SAMPLE_SECONDS:
		return
	if session != null and session.state == NetSession.STATE_PLAYING:
		var stats: Dictionary = session.get_client_stats()
		_samples.append(stats)
		if _samples.size() > _WINDOW:
			_samples.pop_front()
		$Loss.visible = stats.loss_percent >= _LOSS_PERCENT
		$Starved.visible = _recent(stats, "starvations") >= _STARVATIONS
		$SnapshotRate.visible = stats.snapshot_interval > session.game.snapshot_interval
		$Rewind.visible = _recent(stats, "shots_capped") > 0
	else:
		_samples.clear()
		for warning: Control in get_children():
			warning.hide()
	$Reconnecting.visible = session != null and session.state == NetSession.STATE_RECONNECTING
	_since_sample = 0.0


func _recent(stats: Dictionary, counter: String) -> int:
	return stats[counter] - _samples[0][counter]
