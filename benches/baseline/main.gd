extends Node
## The benchmarks' workload on Godot's own nodes. After [code]--[/code] it takes one of:
## [code]idle SECONDS[/code], [code]server SECONDS LEVEL CHARACTERS[/code] and
## [code]client SECONDS LEVEL CHARACTERS PORT[/code]. For crates, both take
## [code]PORT FILE COUNT throw|rest[/code]. It prints a sample of its totals each second.

const Character: GDScript = preload("character.gd")
const Crates: GDScript = preload("crates.gd")
const LOOPBACK: String = "127.0.0.1"

var _peer: ENetMultiplayerPeer = ENetMultiplayerPeer.new()
var _characters: Array[Character] = []
var _thrown: Array[RigidBody3D] = []
var _homes: PackedVector3Array
var _bytes_sent: float = 0.0
var _packets_sent: float = 0.0


func _ready() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	get_tree().create_timer(arguments[1].to_float()).timeout.connect(get_tree().quit)
	var timer: Timer = Timer.new()
	timer.autostart = true
	timer.timeout.connect(_print_sample)
	add_child(timer)
	if arguments[0] == "idle":
		return
	var level: Node = load(arguments[2]).instantiate()
	add_child(level)
	_peer.set_bind_ip(LOOPBACK)
	var is_server: bool = arguments[0] == "server"
	var status: Error = _peer.create_server(0) if is_server else _join(arguments[4].to_int())
	if status != OK:
		get_tree().quit(1)
		return
	multiplayer.multiplayer_peer = _peer
	_spawn(level.get_meta("spawn_points"), arguments[3].to_int())
	if arguments.size() > 5:
		_homes = FileAccess.open(arguments[5], FileAccess.READ).get_var()
		_spawn_crates(arguments[6].to_int(), is_server and arguments[7] == "throw")
	if is_server:
		print("listening on %s:%d" % [LOOPBACK, _peer.host.get_local_port()])


func _physics_process(_delta: float) -> void:
	Crates.throw(_thrown, _homes, Engine.get_physics_frames())


func _join(port: int) -> Error:
	# A client binds to its address only if it is also given a port.
	var finder: PacketPeerUDP = PacketPeerUDP.new()
	finder.bind(0, LOOPBACK)
	var free_port: int = finder.get_local_port()
	finder.close()
	return _peer.create_client(LOOPBACK, port, 0, 0, 0, free_port)


## The client steers the first character, and the server the rest.
func _spawn(points: PackedVector3Array, count: int) -> void:
	var scene: PackedScene = load("res://character.tscn")
	for index: int in count:
		var character: Character = scene.instantiate()
		character.name = "Character%d" % index
		character.position = points[index % points.size()]
		if (index != 0) == multiplayer.is_server():
			character.roamer = Character.Roamer.new(index)
		_characters.append(character)
		add_child(character)


## Each sends its position and rotation when they change. Characters pass through them, so as to wake none.
func _spawn_crates(count: int, are_thrown: bool) -> void:
	var synchronizer: PackedScene = load("res://crate_synchronizer.tscn")
	for index: int in count:
		var crate: RigidBody3D = Crates.make()
		crate.name = "Crate%d" % index
		crate.position = _homes[index]
		crate.collision_layer = 4
		crate.collision_mask = 5
		crate.sleeping = not are_thrown
		crate.freeze = not multiplayer.is_server()
		crate.add_child(synchronizer.instantiate())
		add_child(crate)
		if are_thrown:
			_thrown.append(crate)


func _print_sample() -> void:
	var metres: float = 0.0
	for character: Character in _characters:
		metres += character.metres_moved
	if not _characters.is_empty():
		_bytes_sent += _peer.host.pop_statistic(ENetConnection.HOST_TOTAL_SENT_DATA)
		_packets_sent += _peer.host.pop_statistic(ENetConnection.HOST_TOTAL_SENT_PACKETS)
	# The synchronizers send once in each frame.
	var totals: Dictionary[String, float] = {
		"ticks": Engine.get_physics_frames(),
		"snapshots": Engine.get_process_frames(),
		"players": multiplayer.get_peers().size(),
		"metres_moved": metres,
		"bytes_sent": _bytes_sent,
		"packets_sent": _packets_sent,
	}
	print("sample ", " ".join(totals.keys().map(func(key: String) -> String: return "%s=%f" % [key, totals[key]])))
