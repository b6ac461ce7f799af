extends GutTest
## Godot's body, shape and joint nodes mean on the server what they mean in the engine, or are named with a remedy.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")
const Bodies = preload("fixtures/bodies/bodies.gd")
const Restless = preload("fixtures/bodies/restless.gd")
const CLOSE = Vector3.ONE * 0.03


func _match(nodes):
	return Duel.virtual_match(self, Bodies.game(nodes))


## The entity of the level's Box, after some time.
func _after(seconds, nodes):
	var game = _match(nodes)
	game.run(seconds)
	return game.rules.get_level_node("Box")


func _refusal_of(root, settings = {}):
	var game = Duel.game()
	game.entity_types.append(Duel.with(Bodies.type("thing", root), settings))
	var session = Duel.session(self, game)
	print("expect-error: entity type")
	assert_ne(session.host_private(), OK)
	return session.disconnect_reason


func test_each_convex_shape_rests_at_its_own_height_whatever_scales_it():
	var hull = Duel.with(ConvexPolygonShape3D.new(), {"points": BoxMesh.new().get_faces()})
	var shapes = [BoxShape3D.new(), SphereShape3D.new(), CapsuleShape3D.new(), CylinderShape3D.new(), hull]
	var group = Duel.with(Node3D.new(), {"name": "Big", "position": Vector3(20, 0, 0), "scale": Vector3.ONE * 2})
	for index in shapes.size():
		var settings = {"name": "Box%d" % index, "position": Vector3(index * 2, 1.2, 0), "lock_rotation": true}
		group.add_child(Bodies.box(settings, shapes[index]))
	var wedge = Duel.add(group, RigidBody3D.new(), {"name": "Box5", "position": Vector3(10, 1.2, 0)})
	var outline = [Vector2(-1, -0.25), Vector2(1, -0.25), Vector2(1, 1), Vector2(0, 0), Vector2(-1, 1)]
	Duel.add(wedge, CollisionPolygon3D.new(), {"polygon": PackedVector2Array(outline)})
	var game = _match([group])
	game.run(2.0)
	var heights = [1.0, 1.0, 2.0, 2.0, 1.0, 0.5]
	for index in heights.size():
		var body = game.rules.get_level_node("Big/Box%d" % index)
		assert_almost_eq(body.position, Vector3(20 + index * 4, heights[index], 0), CLOSE)


func test_it_falls_as_the_engines_own_does():
	var settings = {
		"position": Vector3(30, 50, 0), "gravity_scale": 0.5, "linear_damp": 0.6, "linear_velocity": Vector3(4, 3, 0)
	}
	var twin = add_child_autofree(Bodies.box(settings))
	while twin.position.y >= 50.0:
		await get_tree().physics_frame
	var game = _match([Bodies.box(settings)])
	var body = game.rules.get_level_node("Box")
	game.run_until(func(): return body.position.y < 50.0, 5.0)
	assert_almost_eq(body.position, twin.position, Vector3.ONE * 0.1)
	assert_almost_eq(body.linear_velocity, twin.linear_velocity, Vector3.ONE * 0.15)


func test_gravity_is_the_projects():
	ProjectSettings.set_setting("physics/3d/default_gravity_vector", Vector3.RIGHT)
	var body = _after(1.0, [Bodies.floating({"gravity_scale": 1.0})])
	ProjectSettings.set_setting("physics/3d/default_gravity_vector", Vector3.DOWN)
	assert_almost_eq(body.linear_velocity, Vector3(9.8, 0, 0), Vector3.ONE * 0.5)


func test_mass_inertia_and_the_centre_of_mass_decide_what_an_impulse_does():
	var custom = {"center_of_mass_mode": RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM, "center_of_mass": Vector3.DOWN}
	var game = Bodies.game()
	game.entity_types.append(Bodies.type("odd", Bodies.floating(custom.merged({"inertia": Vector3.ONE * 4}))))
	var body = Duel.virtual_match(self, game).rules.spawn("odd", Things.at(30, 10, 0))
	body.apply_impulse(Vector3(20, 0, 0))
	assert_eq(body.mass, 10.0)
	assert_almost_eq(body.linear_velocity, Vector3(2, 0, 0), CLOSE)
	assert_almost_eq(body.angular_velocity, Vector3(0, 0, -5), CLOSE)


func test_locked_axes_hold():
	var locks = {"axis_lock_linear_x": true, "axis_lock_angular_y": true}
	var body = _after(
		0.5, [Bodies.floating(locks.merged({"linear_velocity": Vector3.ONE, "angular_velocity": Vector3.UP}))]
	)
	assert_almost_eq(body.position, Vector3(30, 10.5, 0.5), Vector3(0.001, 0.06, 0.06))
	assert_almost_eq(body.rotation, Vector3.ZERO, CLOSE)


func test_a_constant_force_keeps_pushing():
	var body = _after(1.0, [Bodies.floating({"constant_force": Vector3(20, 0, 0)})])
	assert_almost_eq(body.linear_velocity, Vector3(2, 0, 0), Vector3.ONE * 0.15)


func test_one_that_starts_frozen_or_asleep_stays_in_the_air():
	for property in ["freeze", "sleeping"]:
		var body = _after(1.0, [Bodies.box({"position": Vector3(30, 5, 0), property: true})])
		assert_eq([body.position, body.get(property)], [Vector3(30, 5, 0), true])


func test_the_material_sets_bounce_and_friction():
	var rubber = Duel.with(PhysicsMaterial.new(), {"bounce": 0.9})
	var ball = Bodies.box({"position": Vector3(30, 5.5, 0), "physics_material_override": rubber}, SphereShape3D.new())
	assert_gt(_after(1.7, [ball]).position.y, 3.0)
	var ice = Duel.with(PhysicsMaterial.new(), {"friction": 0.0})
	var sliding = {"position": Vector3(30, 0.5, 0), "linear_velocity": Vector3(3, 0, 0)}
	assert_lt(_after(2.0, [Bodies.box(sliding)]).position.x, 31.0)
	assert_gt(_after(2.0, [Bodies.box(sliding.merged({"physics_material_override": ice}))]).position.x, 35.0)


func test_it_falls_through_what_its_mask_leaves_out():
	var body = _after(1.5, [Bodies.box({"position": Vector3(30, 1, 0), "collision_layer": 4, "collision_mask": 4})])
	assert_lt(body.position.y, -3.0)


func test_a_hinged_door_swings_as_far_as_the_engines_own():
	var door = func():
		var frame = Duel.with(Node3D.new(), {"name": "Frame", "position": Vector3(30, 10, 0)})
		frame.add_child(Bodies.floating({"position": Vector3.RIGHT, "linear_velocity": Vector3(0, 0, -2)}))
		var limits = {"angular_limit/enable": true, "angular_limit/lower": -0.4, "angular_limit/upper": 1.0}
		Duel.add(frame, HingeJoint3D.new(), limits.merged({"rotation": Vector3(PI / 2, 0, 0), "node_a": ^"../Box"}))
		return frame
	var twin = add_child_autofree(door.call()).get_node("Box")
	var furthest = {"twin": 0.0, "ours": 0.0}
	for tick in 60:
		await get_tree().physics_frame
		furthest.twin = maxf(furthest.twin, twin.rotation.y)
	var game = _match([door.call()])
	var body = game.rules.get_level_node("Frame/Box")
	for tick in 60:
		game.run(1.0 / 60.0)
		furthest.ours = maxf(furthest.ours, body.rotation.y)
	assert_gt(furthest.twin, 0.3)
	assert_almost_eq(furthest.ours, furthest.twin, 0.1)
	assert_almost_eq(body.position.distance_to(Vector3(30, 10, 0)), 1.0, 0.03)


func test_a_pin_holds_a_pendulum_and_a_slider_a_drawer():
	var pin = Duel.with(PinJoint3D.new(), {"position": Vector3(28, 10, 0), "node_a": ^"../Box"})
	var bob = _after(0.8, [Bodies.box({"position": Vector3(30, 10, 0)}), pin])
	assert_almost_eq(bob.position.distance_to(Vector3(28, 10, 0)), 2.0, 0.05)
	assert_lt(bob.position.y, 8.5)
	var slider = Duel.with(SliderJoint3D.new(), {"position": Vector3(30, 10, 0), "node_b": ^"../Box"})
	var drawer = _after(
		2.0, [Bodies.box({"position": Vector3(30, 10, 0), "linear_velocity": Vector3(2, 0, 2)}), slider]
	)
	assert_almost_eq(drawer.position, Vector3(31, 10, 0), Vector3(0.3, 0.05, 0.05))


func test_a_joint_to_a_static_body_holds_to_the_level():
	var post = Duel.with(StaticBody3D.new(), {"name": "Post"})
	var ends = {"position": Vector3(30, 11, 0), "node_a": ^"../Post", "node_b": ^"../Box"}
	var lamp = _after(
		1.0, [post, Bodies.box({"position": Vector3(30, 10, 0)}), Duel.with(ConeTwistJoint3D.new(), ends)]
	)
	assert_almost_eq(lamp.position, Vector3(30, 10, 0), CLOSE)


func test_a_body_scene_is_baked_without_running_its_scripts():
	var game = Bodies.game()
	var root = Bodies.box()
	root.set_script(Restless)
	game.entity_types.append(Bodies.type("scripted", root))
	Restless.made = 0
	assert_not_null(Duel.virtual_match(self, game).rules.spawn("scripted", Things.at(30, 1, 0)))
	assert_eq(Restless.made, 0)


func test_a_body_scene_that_cannot_be_baked_is_named_with_its_remedy():
	var concave = _refusal_of(Bodies.box({}, BoxMesh.new().create_trimesh_shape()))
	for part in ['entity type "thing"', "`body_scene`", '"Shape" is concave', "Multiple Convex"]:
		assert_string_contains(concave, part)
	assert_string_contains(_refusal_of(RigidBody3D.new()), "no collision shape")
	assert_string_contains(_refusal_of(Bodies.box({}, null)), '"Shape" has no shape')
	assert_string_contains(_refusal_of(Bodies.box({}, WorldBoundaryShape3D.new())), "has no volume")
	assert_string_contains(_refusal_of(Bodies.box({"mass": INF})), "mass")
	assert_string_contains(_refusal_of(Bodies.box({"scale": Vector3(1, 2, 1)}, SphereShape3D.new())), "stretched")
	assert_string_contains(_refusal_of(StaticBody3D.new()), "has no RigidBody3D")
	assert_string_contains(_refusal_of(Bodies.box(), {"movement": NetMovement.new()}), "movement")
	var loose = Bodies.box()
	Duel.add(loose, PinJoint3D.new(), {"name": "Pin", "node_a": ^"..", "node_b": ^"../Gone"})
	assert_string_contains(_refusal_of(loose), 'node "Pin": its `node_b`')


func test_a_placed_body_that_cannot_be_baked_is_named_and_the_rest_work():
	var bad = Bodies.box({"name": "Bad", "position": Vector3(20, 1, 0)}, BoxMesh.new().create_trimesh_shape())
	var pin = Duel.with(PinJoint3D.new(), {"name": "Pin", "node_a": ^"../Bad", "node_b": ^"../Box"})
	print('expect-error: node "Bad": it is left out of the match: its child "Shape" is concave')
	print('expect-error: node "Pin": it is left out of the match: its `node_a`')
	assert_almost_eq(_after(1.5, [bad, Bodies.box({"position": Vector3(30, 2, 0)}), pin]).position.y, 0.5, 0.03)
