class_name NetWarnings
extends VBoxContainer
## Tells the player when the link hurts play. Instance [code]net_warnings.tscn[/code] and set [member session].
##
## It warns of lost packets, of commands that reach the server too late, of a snapshot rate below the game's own, and
## of shots whose rewind was capped. Each warning is a [Label] of the theme type variation [code]NetWarning[/code].

const _SAMPLE_SECONDS: float = 0.25
const _LOSS_PERCENT: float = 2.0
## A single event must stay on screen long enough to be read.
const _HOLD_SECONDS: float = 2.0

## The session whose [method NetSession.get_client_stats] is watched.
@export var session: NetSession

var _since_sample: float = 0.0
var _counts: Dictionary[String, int] = {}
var _seconds_left: Dictionary[String, float] = {}


func _process(delta: float) -> void:
	_since_sample += delta
	if _since_sample < _SAMPLE_SECONDS:
		return
	if session != null and session.state == NetSession.STATE_PLAYING:
		var stats: Dictionary = session.get_client_stats()
		$Loss.visible = stats.loss_percent >= _LOSS_PERCENT
		$Starved.visible = _rose_lately(stats, "starvations")
		$SnapshotRate.visible = stats.snapshot_interval > session.game.snapshot_interval
		$Rewind.visible = _rose_lately(stats, "shots_capped")
	else:
		_counts.clear()
		_seconds_left.clear()
		for warning: Control in get_children():
			warning.hide()
	_since_sample = 0.0


func _rose_lately(stats: Dictionary, counter: String) -> bool:
	var count: int = stats[counter]
	var has_risen: bool = count > _counts.get(counter, count)
	_counts[counter] = count
	_seconds_left[counter] = _HOLD_SECONDS if has_risen else _seconds_left.get(counter, 0.0) - _since_sample
	return _seconds_left[counter] > 0.0
