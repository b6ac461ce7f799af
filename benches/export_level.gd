extends SceneTree
## Writes the benchmarks' level for those that cannot load the addon. After [code]--[/code] come a folder and the
## demo's flags.
##
## [code]level.scn[/code] is for the baseline: the same colliders as plain static bodies, with spawn points.
## [code]level.bin[/code] is for the micro-benchmarks: a 32-bit count of spawn points, then those points and the corners
## of the level's triangles, as 32-bit floats.

const GAME: NetGame = preload("res://godot-project/arena/arena_game.tres")
const SPAWN_POINTS: int = 128

var _plain: Node3D = Node3D.new()
var _corners: PackedVector3Array = []


func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var flags: ArenaFlags = ArenaFlags.new(PackedStringArray(["--server"]) + arguments.slice(1))
	var session: NetSession = NetSession.new()
	session.game = GAME
	root.add_child(session)
	await process_frame
	var problem: String = flags.error if flags.error else ArenaSetup.apply(flags, session)
	if problem.is_empty():
		await _copy_colliders(session.game.levels[session.level_name if session.level_name else GAME.levels.keys()[0]])
		problem = _save(arguments[0], _spawn_points(session))
	if not problem.is_empty():
		printerr(problem)
	_plain.free()
	quit(0 if problem.is_empty() else 1)


func _spawn_points(session: NetSession) -> PackedVector3Array:
	var stage: NetTestMatch = NetTestMatch.new()
	stage.game = session.game
	stage.level_name = session.level_name
	root.add_child(stage)
	return stage.rules.get_walkable_points(SPAWN_POINTS) if stage.start() == OK else PackedVector3Array()


func _copy_colliders(scene: PackedScene) -> void:
	var level: NetLevel = scene.instantiate()
	root.add_child(level)
	# CSG is built at the end of a frame.
	await process_frame
	for node: Node in level.find_children("*", "Node3D", true, false):
		if node is CSGShape3D and node.is_root_shape() and node.use_collision:
			_add_body(node.bake_collision_shape(), node.global_transform)
		elif node is CollisionShape3D and node.get_parent() is StaticBody3D:
			_add_body(node.shape, node.global_transform)
		elif node is MeshInstance3D and level.collision_from_meshes:
			_add_body(node.mesh.create_trimesh_shape(), node.global_transform)


func _add_body(shape: Shape3D, place: Transform3D) -> void:
	var body: StaticBody3D = StaticBody3D.new()
	var collider: CollisionShape3D = CollisionShape3D.new()
	if shape is ConcavePolygonShape3D:
		var faces: PackedVector3Array = place * (shape as ConcavePolygonShape3D).get_faces()
		_corners.append_array(faces)
		collider.shape = ConcavePolygonShape3D.new()
		collider.shape.set_faces(faces)
	else:
		collider.shape = shape.duplicate()
		body.transform = place
	_plain.add_child(body, true)
	body.add_child(collider, true)
	body.owner = _plain
	collider.owner = _plain


func _save(folder: String, points: PackedVector3Array) -> String:
	if points.is_empty():
		return "the level has no floor to walk on"
	_plain.name = "Level"
	_plain.set_meta("spawn_points", points)
	var scene: PackedScene = PackedScene.new()
	scene.pack(_plain)
	var file: FileAccess = FileAccess.open(folder.path_join("level.bin"), FileAccess.WRITE)
	var is_saved: bool = (
		file != null
		and file.store_32(points.size())
		and file.store_buffer((points + _corners).to_byte_array())
		and ResourceSaver.save(scene, folder.path_join("level.scn")) == OK
	)
	return "" if is_saved else "cannot write to " + folder
