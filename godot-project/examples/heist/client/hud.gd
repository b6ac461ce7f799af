extends Control
## Tells the thief what to do next, and what the match costs on the network.

const TASKS: Dictionary[HeistRules.Task, String] = {
	HeistRules.Task.TERMINAL: "Reach the green terminal to locate the gem",
	HeistRules.Task.GEM: "Take the gem from the vault",
	HeistRules.Task.VAN: "Carry the gem back to the van",
	HeistRules.Task.CUSTODY: "Caught!",
}
const STATUS: String = "Tick %d    Ping %d ms    In %.1f kB/s    Out %.1f kB/s    A guard's step: %d bits"
## What changes between two snapshots of a strolling guard.
const GUARD_STEP: Dictionary = {"position": Vector3(0.03, 0.0, 0.02), "yaw": 0.02}

@export var session: NetSession
@export var controls: HeistControls

var _guard_bits: int = 0


func _ready() -> void:
	var codec: SnapshotCodec = SnapshotCodec.new()
	codec.game = session.game
	for bits: int in codec.get_field_bits("guard", GUARD_STEP).values():
		_guard_bits += bits


func _process(_delta: float) -> void:
	var thief: NetView3D = session.local_view
	if thief == null:
		return
	%Task.text = TASKS[thief.task]
	var blink: String = "ready" if thief.blink_cooldown <= 0.0 else "in %.1f s" % thief.blink_cooldown
	%Kit.text = "Gems: %d    Blink %d m: %s" % [thief.gems, controls.reach, blink]
	var traffic: Dictionary = session.transport.get_traffic()
	var kb_in: float = traffic.get("bytes_received_per_s", 0) / 1000.0
	var kb_out: float = traffic.get("bytes_sent_per_s", 0) / 1000.0
	%Status.text = STATUS % [session.clock.tick, session.clock.round_trip_ms, kb_in, kb_out, _guard_bits]
