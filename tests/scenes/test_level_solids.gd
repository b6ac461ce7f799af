extends "fixtures/describing/describing_test.gd"
## A closed mesh is solid where it bounds a solid, and stays hollow where it is a room.

const ROOM := Vector3(6, 4, 6)


## Where a character ends up, which was put on the floor in the middle of a room-sized shape.
func _rest_in(shape: Node, others: Array = [], properties: Dictionary = {}) -> Vector3:
	shape.position.y = ROOM.y / 2 - 0.1
	var test_match := match_of(
		Parts.game({levels = {"yard": Parts.level([Parts.ground(), shape] + others, properties)}})
	)
	var player := test_match.rules.get_player(test_match.add_player().local_player_id)
	var character := test_match.rules.spawn_character(player, "soldier", Transform3D(Basis(), Vector3(2, 0, 0)))
	test_match.run(0.5)
	return character.position


func _assert_solid(shape: Node, others: Array = [], properties: Dictionary = {}) -> void:
	assert_gt(_rest_in(shape, others, properties).distance_to(Vector3(2, 0, 0)), 1.0, "put out")


func _assert_hollow(shape: Node, others: Array = [], properties: Dictionary = {}) -> void:
	assert_lt(_rest_in(shape, others, properties).distance_to(Vector3(2, 0, 0)), 0.2, "left inside")


func _trimesh(faces: PackedVector3Array, properties: Dictionary = {}) -> StaticBody3D:
	var shape: Shape3D = Parts.with(ConcavePolygonShape3D.new(), {data = faces})
	return Parts.node(StaticBody3D.new(), "Body", [Parts.collider(shape)], properties)


func _mesh(is_flipped: bool = false) -> BoxMesh:
	return Parts.with(BoxMesh.new(), {size = ROOM, flip_faces = is_flipped})


func _marker(at: Vector3) -> Marker3D:
	return Parts.with(Marker3D.new(), {position = at})


func test_a_csg_result_is_solid_but_not_its_subtracted_interior():
	_assert_solid(Parts.node(CSGBox3D.new(), "Block", [], {size = ROOM, use_collision = true}))
	var interior: Node = Parts.with(CSGBox3D.new(), {size = ROOM, operation = CSGShape3D.OPERATION_SUBTRACTION})
	_assert_hollow(Parts.node(CSGBox3D.new(), "Room", [interior], {size = ROOM * 1.2, use_collision = true}))


func test_a_csg_room_with_flipped_faces_is_hollow():
	_assert_hollow(Parts.with(CSGBox3D.new(), {size = ROOM, use_collision = true, flip_faces = true}))


func test_a_trimesh_is_solid_only_if_it_is_closed_and_faces_outward():
	_assert_solid(_trimesh(_mesh().get_faces()))
	_assert_solid(_trimesh(_mesh().get_faces(), {scale = -Vector3.ONE}))
	_assert_hollow(_trimesh(_mesh(true).get_faces()))
	_assert_hollow(_trimesh(_mesh().get_faces().slice(3)))


func test_a_closed_mesh_around_a_marker_is_a_room():
	_assert_hollow(_trimesh(_mesh().get_faces()), [_marker(Vector3.ZERO)])
	_assert_solid(_trimesh(_mesh().get_faces()), [_marker(Vector3(0, 3.8, 0))])


func test_a_csg_block_is_solid_even_around_a_marker():
	_assert_solid(Parts.node(CSGBox3D.new(), "Block", [], {size = ROOM, use_collision = true}), [_marker(Vector3.ZERO)])


func test_a_drawn_mesh_is_solid_only_in_a_piece_since_it_may_be_the_sky():
	var drawn := func(): return Parts.with(MeshInstance3D.new(), {mesh = _mesh()})
	_assert_solid(Parts.node(NetPiece.new(), "Crate", [drawn.call()]), [], {collision_from_meshes = true})
	_assert_hollow(drawn.call(), [], {collision_from_meshes = true})


func test_a_polygon_is_solid_whichever_way_it_was_drawn():
	var outline := [Vector2(-3, -2), Vector2(3, -2), Vector2(3, 2), Vector2(0, 1), Vector2(-3, 2)]
	for turn in 2:
		outline.reverse()
		var polygon: Node = Parts.with(CollisionPolygon3D.new(), {polygon = outline, depth = 6.0})
		_assert_solid(Parts.node(StaticBody3D.new(), "Body", [polygon]))


func test_a_player_whose_layers_or_surfaces_differ_is_turned_away():
	var level_with := func(layer: int, surface: String) -> NetGame:
		var ground := Parts.ground()
		ground.collision_layer = layer
		ground.set_meta("surface", surface)
		return Parts.game({levels = {"yard": Parts.level([ground])}})
	var host := session_of(level_with.call(1, "mud"))
	host.host()
	for each: Array in [[1, "mud", true], [3, "mud", false], [1, "ice", false]]:
		var guest := session_of(level_with.call(each[0], each[1]))
		guest.join(host.listening_address)
		await wait_until(func(): return guest.state in [NetSession.STATE_PLAYING, NetSession.STATE_OFFLINE], 20.0)
		assert_eq(guest.state == NetSession.STATE_PLAYING, each[2], guest.disconnect_reason)


func test_the_limit_on_surfaces_is_named():
	var bodies := func(count: int) -> NetGame:
		var all := range(count).map(func(_index): return Parts.ground())
		for index in count:
			all[index].set_meta("surface", "kind %d" % index)
		return Parts.game({levels = {"yard": Parts.level(all)}})
	assert_accepted(bodies.call(255))
	assert_refused(bodies.call(256), "at most 255 different surfaces")
