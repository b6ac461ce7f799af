extends "fixtures/describing/describing_test.gd"
## Each kind of node in an ordinary scene becomes the collision, platform, trigger or marker that it looks like.

const NOTHING := -1000.0


func _game_on(children: Array, properties: Dictionary = {}) -> NetGame:
	return Parts.game({levels = {"yard": Parts.level(children, properties)}})


func _match_on(children: Array, properties: Dictionary = {}) -> NetTestMatch:
	var test_match := match_of(_game_on(children, properties))
	test_match.run(0.1)
	return test_match


func _body(shape: Shape3D, properties: Dictionary = {}) -> StaticBody3D:
	return Parts.node(StaticBody3D.new(), "Body", [Parts.collider(shape)], properties)


func _mesh(mesh: Mesh, x: float) -> MeshInstance3D:
	return Parts.node(MeshInstance3D.new(), "Mesh", [], {mesh = mesh, position = Vector3(x, 0, 0)})


func _trigger(shape: Shape3D, properties: Dictionary = {}) -> NetTrigger:
	return Parts.node(NetTrigger.new(), "Pad", [Parts.collider(shape)], properties)


## The server's collision must be this high at this place.
func _assert_top(test_match: NetTestMatch, x: float, z: float, height: float, what: String = "") -> void:
	var hit := test_match.rules.history.intersect_ray(Vector3(x, 50, z), Vector3(x, -50, z))
	assert_almost_eq(NOTHING if hit.is_empty() else hit.position.y, height, 0.01, "%s at %s, %s" % [what, x, z])


func _spawn(test_match: NetTestMatch, at: Vector3) -> NetEntity:
	var player := test_match.rules.get_player(test_match.add_player().local_player_id)
	return test_match.rules.spawn_character(player, "soldier", Transform3D(Basis(), at))


func test_every_shape_is_solid_where_its_ancestors_put_it():
	var slab := [Vector3(-1, 1, -1), Vector3(1, 1, -1), Vector3(0, 1, 1)]
	var shapes := [
		Parts.box(),
		Parts.with(SphereShape3D.new(), {radius = 1.0}),
		Parts.with(CapsuleShape3D.new(), {height = 2.0}),
		Parts.with(CylinderShape3D.new(), {height = 2.0}),
		Parts.with(ConvexPolygonShape3D.new(), {points = slab + [Vector3.ZERO]}),
		Parts.with(ConcavePolygonShape3D.new(), {data = slab}),
		Parts.with(HeightMapShape3D.new(), {map_data = [1.0, 1.0, 1.0, 1.0]}),
	]
	var row: Node3D = Parts.node(Node3D.new(), "Row", [], {position = Vector3(0, 3, 0), scale = Vector3.ONE * 2})
	for index in shapes.size():
		row.add_child(_body(shapes[index], {position = Vector3(5 * index, 0, 0)}), true)
	var boundary: Shape3D = Parts.with(WorldBoundaryShape3D.new(), {plane = Plane(Vector3.UP, -7)})
	var test_match := _match_on([row, _body(boundary)])
	for index in shapes.size():
		_assert_top(test_match, 10 * index, 0, 5, shapes[index].get_class())
	_assert_top(test_match, 5, 0, -7, "the boundary")


func test_a_concave_polygon_is_extruded():
	var outline := [Vector2(0, 0), Vector2(4, 0), Vector2(4, 1), Vector2(2, 1), Vector2(2, 3), Vector2(0, 3)]
	var polygon: Node = Parts.with(CollisionPolygon3D.new(), {polygon = outline, depth = 2.0})
	var test_match := _match_on([Parts.node(StaticBody3D.new(), "Step", [polygon])])
	_assert_top(test_match, 1, 0.9, 3)
	_assert_top(test_match, 3, -0.9, 1)
	_assert_top(test_match, 1, 1.1, NOTHING)
	assert_almost_eq(test_match.rules.history.intersect_ray(Vector3(1, 2, 5), Vector3(1, 2, 0)).position.z, 1.0, 0.01)


func test_csg_is_solid_in_the_frame_that_it_is_added():
	var hole: Node = Parts.with(CSGBox3D.new(), {operation = CSGShape3D.OPERATION_SUBTRACTION, size = Vector3(2, 9, 2)})
	var slab: Node = Parts.with(CSGBox3D.new(), {size = Vector3(8, 2, 8)})
	var solid: Node = Parts.node(CSGCombiner3D.new(), "Well", [slab, hole], {use_collision = true})
	var test_match := _match_on([solid, Parts.node(CSGBox3D.new(), "Decor", [], {position = Vector3(20, 0, 0)})])
	_assert_top(test_match, 3, 0, 1)
	_assert_top(test_match, 0, 0, NOTHING, "the hole")
	_assert_top(test_match, 20, 0, NOTHING, "CSG without collision")


func test_a_grid_maps_cells_are_placed_and_turned():
	var library := MeshLibrary.new()
	library.create_item(3)
	library.set_item_shapes(3, [Parts.box(Vector3(1, 1, 2)), Transform3D(Basis(), Vector3(0.5, 0, 0))])
	var grid: GridMap = Parts.node(GridMap.new(), "Grid", [], {mesh_library = library, position = Vector3(0, 10, 0)})
	grid.set_cell_item(Vector3i.ZERO, 3)
	grid.set_cell_item(Vector3i(2, 1, 0), 3, grid.get_orthogonal_index_from_basis(Basis(Vector3.UP, PI)))
	var test_match := _match_on([grid])
	_assert_top(test_match, 1.5, 1, 11.5)
	_assert_top(test_match, 0.5, 1, NOTHING)
	_assert_top(test_match, 4.5, 1, 13.5)
	_assert_top(test_match, 5.5, 1, NOTHING)


func test_disabled_shapes_other_layers_areas_and_meshes_are_not_solid():
	var children := [
		Parts.node(StaticBody3D.new(), "Off", [Parts.collider(Parts.box(), {disabled = true})]),
		_body(Parts.box(), {collision_layer = 2}),
		Parts.node(RigidBody3D.new(), "Debris", [Parts.collider(Parts.box())], {collision_layer = 2}),
		Parts.node(Area3D.new(), "Zone", [Parts.collider(Parts.box())]),
		_mesh(BoxMesh.new(), 0),
		_body(Parts.box(), {position = Vector3(0, -5, 0)}),
	]
	_assert_top(_match_on(children, {collision_mask = 1}), 0, 0, -4)


func test_meshes_are_solid_on_request_but_not_a_triggers():
	var model: Node = Parts.node(Node3D.new(), "Model", [_mesh(BoxMesh.new(), 10)])
	var document := GLTFDocument.new()
	var exported := GLTFState.new()
	document.append_from_scene(model, exported)
	model.free()
	var imported := GLTFState.new()
	document.append_from_buffer(document.generate_buffer(exported), "", imported)
	var pickup := _trigger(Parts.box())
	pickup.add_child(_mesh(BoxMesh.new(), 20))

	var children := [_mesh(BoxMesh.new(), 0), document.generate_scene(imported), pickup]
	var test_match := _match_on(children, {collision_from_meshes = true})
	_assert_top(test_match, 0, 0, 0.5, "a primitive mesh")
	_assert_top(test_match, 10, 0, 0.5, "a glTF model")
	_assert_top(test_match, 20, 0, NOTHING, "a pickup")


func test_each_skipped_collider_is_named():
	var skipped := [
		Parts.node(CharacterBody3D.new(), "Crate", [Parts.collider(Parts.box()), _mesh(BoxMesh.new(), 0)]),
		Parts.node(AnimatableBody3D.new(), "Gate", [Parts.collider(Parts.box())]),
		_body(SeparationRayShape3D.new()),
		_mesh(PlaceholderMesh.new(), 0),
		Parts.collider(Parts.box(), {name = "Stray"}),
	]
	for path: String in ["Crate", "Gate", "Body/CollisionShape3D", "Mesh", "Stray"]:
		print('expect-error: node "Props/%s": it is left out of the collision' % path)
	print("expect-error: the level has no collision")
	var test_match := _match_on([Parts.node(Node3D.new(), "Props", skipped)], {collision_from_meshes = true})
	_assert_top(test_match, 0, 0, NOTHING)


func test_what_cannot_be_baked_is_named():
	assert_refused(_game_on([_body(Parts.box(), {position = Vector3(5000, 0, 0)})]), 'node "Body/CollisionShape3D"')
	assert_refused(_game_on([Parts.node(NetPlatform.new(), "Lift")]), 'node "Lift": the platform has no collider')
	assert_refused(_game_on([Parts.node(NetPlatform.new(), "Lift", [NetPlatform.new()])]), "cannot carry another")
	assert_refused(_game_on([Parts.node(NetPlatform.new(), "Lift", [_trigger(Parts.box())])]), "cannot move with")
	assert_refused(_game_on([Parts.node(NetTrigger.new(), "Pad")]), 'trigger "Pad": it has no volume')
	assert_refused(_game_on([_trigger(CylinderShape3D.new())]), "is a CylinderShape3D")
	assert_refused(_game_on([_trigger(SphereShape3D.new(), {scale = Vector3(1, 2, 1)})]), "round and stretched")
	assert_refused(_game_on([_trigger(Parts.box(), {action = NetTrigger.ACTION_TELEPORT})]), "leads nowhere")


func test_a_door_is_solid_and_drawn_where_it_starts_and_where_it_opens_to():
	var arm := Parts.collider(Parts.box(), {position = Vector3(4, 0, 0)})
	var hub: Node = Parts.node(AnimatableBody3D.new(), "Hub", [Parts.collider(Parts.box())], {sync_to_physics = false})
	var door: NetPlatform = Parts.node(NetPlatform.new(), "Door", [arm, hub], {position = Vector3(10, 0, 0)})
	Parts.with(door, {rotation = Vector3(0, PI / 2, 0), motion = NetPlatform.MOTION_ON_DEMAND, seconds = 0.5})
	Parts.with(door, {travel = Vector3(0, 3, 0), turn = PI / 2})
	var test_match := _match_on([Parts.node(Node3D.new(), "Hall", [door])])
	var player := test_match.add_player()
	_assert_top(test_match, 10, 0, 1, "the hub")
	_assert_top(test_match, 10, -4, 1, "the arm")

	test_match.rules.set_platform_open("Hall/Door", true)
	test_match.run(1.5)
	_assert_top(test_match, 10, -4, NOTHING)
	_assert_top(test_match, 6, 0, 4, "the arm")
	var drawn: Node3D = player.level.get_node("Hall/Door/CollisionShape3D")
	assert_lt(drawn.global_position.distance_to(Vector3(6, 3, 0)), 0.01)


func test_a_teleporter_of_each_shape_leads_to_its_destination():
	for shape: Shape3D in [Parts.box(), SphereShape3D.new(), CapsuleShape3D.new()]:
		var exit: Node3D = Parts.node(Node3D.new(), "Exit", [], {position = Vector3(-20, 0, 5)})
		var settings := {action = NetTrigger.ACTION_TELEPORT, destination = exit, position = Vector3(9, 1, 0)}
		var test_match := _match_on([Parts.ground(), _trigger(shape, settings), exit])
		var bystander := _spawn(test_match, Vector3(11, 0, 0))
		var traveller := _spawn(test_match, Vector3(9, 0, 0))
		test_match.run(1.0)
		assert_lt(traveller.position.distance_to(Vector3(-20, 0, 5)), 0.05, shape.get_class())
		assert_lt(bystander.position.distance_to(Vector3(11, 0, 0)), 0.05, shape.get_class())


func test_a_jump_pad_takes_its_volume_from_an_area():
	var area: Node = Parts.node(Area3D.new(), "Area", [Parts.collider(Parts.box())])
	var pad: Node = Parts.node(NetTrigger.new(), "Pad", [area], {action = NetTrigger.ACTION_LAUNCH})
	var test_match := _match_on([Parts.ground(), pad])
	var jumper := _spawn(test_match, Vector3.ZERO)
	test_match.run_until(func(): return jumper.position.y > 3.0, 2.0)
	assert_gt(jumper.position.y, 3.0)


func test_markers_and_triggers_carry_their_groups():
	var spawn: Node = Parts.node(Marker3D.new(), "Spawn", [], {position = Vector3(1, 0, 2), rotation = Vector3.UP})
	spawn.add_to_group("spawns", true)
	var pad := _trigger(Parts.box())
	pad.add_to_group("health", true)
	var rules := _match_on([Parts.ground(), spawn, Marker3D.new(), Parts.node(Node.new(), "Items", [pad])]).rules
	var markers: Array = rules.get_markers("spawns")
	assert_eq(markers.size(), 1)
	assert_true(markers[0].is_equal_approx(Transform3D(Basis(Vector3.UP, 1.0), Vector3(1, 0, 2))))
	assert_true(rules.is_trigger_in_group("Items/Pad", "health"))
	assert_false(rules.is_trigger_in_group("Items/Pad", "spawns"))


func test_a_client_that_bakes_the_level_for_itself_is_let_in():
	var lift: Node = Parts.node(NetPlatform.new(), "Lift", [Parts.collider(Parts.box())], {travel = Vector3.UP})
	var dome: Node = Parts.with(CSGSphere3D.new(), {use_collision = true, rotation = Vector3.ONE})
	var game := _game_on([Parts.ground(), lift, dome, _trigger(SphereShape3D.new())])
	var host := session_of(game)
	assert_eq(host.host(), OK)
	await wait_seconds(0.3)
	var guest := session_of(game)
	guest.join(host.listening_address)
	await wait_until(func(): return guest.state in [NetSession.STATE_PLAYING, NetSession.STATE_OFFLINE], 10.0)
	assert_eq(guest.state, NetSession.STATE_PLAYING, guest.disconnect_reason)
