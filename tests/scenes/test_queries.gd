extends GutTest
## Rays, casts and overlaps with their options: on the server, in an ability and on a client.

const Duel = preload("fixtures/duel/duel.gd")
const Yard = preload("fixtures/queries/yard.gd")
const Asking = preload("fixtures/queries/asking.gd")
const EYE = Vector3(0, 1, -1)
const FAR = Vector3(0, 1, -30)

var game
var player
var crate
var _desk


## The player is at the origin, and a crate's near face is 14 m ahead, between the clip brush and the wall.
func before_each():
	_desk = Resource.new()
	var described = Yard.game()
	described.entity_types[Yard.SOLDIER].abilities.assign([Duel.with(Asking.new(), {"desk": _desk})])
	game = Duel.virtual_match(self, described, {"lag_ms": 100})
	player = game.add_player()
	crate = game.rules.spawn(&"crate", Yard.at(0, 0, -15))
	game.run(0.5)


## Every answer that an ability got to a question, in prediction and on the server.
func _in_ability(question):
	_desk.set_meta("question", question)
	_desk.set_meta("answers", [])
	Duel.tap(player, "dash")
	game.run(0.4)
	assert_gt(_desk.get_meta("answers").size(), 1)
	return _desk.get_meta("answers")


## The answers to one call in all three places.
func _everywhere(method, arguments, options = {}):
	var answers = _in_ability(func(me): return me.callv(method, arguments + [options]))
	answers.append(game.rules.history.callv(method, arguments + [null, options]))
	return answers + [player.callv(method, arguments + [options])]


func _assert_hit(hits, distance, surface, entity_id = 0):
	for hit in hits:
		assert_almost_eq(hit.distance, distance, 0.002)
		assert_eq([hit.surface, hit.entity_id], [surface, entity_id])
		assert_almost_eq(hit.normal, Vector3.BACK, Vector3.ONE * 0.01)


func _assert_found(answers, ids):
	for found in answers:
		assert_eq(Array(found).map(func(each): return each if each is int else each.entity_id), ids)


func _shapes_a_metre_wide():
	var points = [Vector3(0, 0, -0.5), Vector3(0.5, 0, 0.5), Vector3(-0.5, 0, 0.5), Vector3(0, 0.5, 0.5)]
	return [
		Yard.box(Vector3.ONE),
		SphereShape3D.new(),
		Duel.with(CapsuleShape3D.new(), {"height": 1.5}),
		Duel.with(CylinderShape3D.new(), {"height": 1.5}),
		Duel.with(ConvexPolygonShape3D.new(), {"points": PackedVector3Array(points)}),
	]


func test_a_ray_meets_the_layers_of_its_mask_and_names_what_it_met():
	var ray = [EYE, FAR]
	_assert_hit(_everywhere("intersect_ray", ray), 4.0, &"")
	_assert_hit(_everywhere("intersect_ray", ray, {"mask": ~Yard.CLIP}), 13.0, &"", crate.entity_id)
	_assert_hit(_everywhere("intersect_ray", ray, {mask = Yard.WORLD}), 19.0, &"brick")
	_assert_hit(_everywhere("intersect_ray", ray, {"mask": ~Yard.CRATES & ~Yard.CLIP}), 19.0, &"brick")
	_assert_hit(_everywhere("sweep_sphere", ray + [0.5], {"mask": Yard.WORLD}), 18.5, &"brick")
	assert_true(_everywhere("intersect_ray", ray, {"mask": 0}).all(func(hit): return hit.is_empty()))
	var typed: Dictionary[String, int] = {"mask": Yard.CRATES}
	assert_eq(game.rules.history.intersect_ray(EYE, FAR, null, typed).entity, crate)
	assert_eq(player.intersect_ray(EYE, FAR, typed).view, player.get_view(crate.entity_id))


func test_exclude_takes_entities_views_and_ids_and_ignores_what_has_gone():
	var id = crate.entity_id
	var gone = game.rules.spawn(&"crate", Yard.at(50, 0, 0))
	var with_gone = [null, gone, crate]
	gone.free()
	var typed: Array[NetEntity] = [crate]
	for exclude in [[id], typed, [player.get_view(id)], PackedInt32Array([id]), PackedInt64Array([id]), with_gone]:
		_assert_hit(_everywhere("intersect_ray", [EYE, FAR], {"mask": ~Yard.CLIP, "exclude": exclude}), 19.0, &"brick")
		_assert_found(_everywhere("overlap_sphere", [crate.position, 1.0], {"exclude": exclude}), [])
	_assert_found(_everywhere("overlap_sphere", [crate.position, 1.0]), [id])
	_assert_hit(_in_ability(func(me): return me.intersect_ray(EYE, FAR, {"exclude": [me]})), 4.0, &"")


func test_each_shape_is_cast_and_overlapped_by_its_own_outline():
	for shape in _shapes_a_metre_wide():
		var cast = [shape, Transform3D(Basis(), EYE), FAR - EYE]
		_assert_hit(_everywhere("sweep_shape", cast, {"mask": Yard.WORLD}), 18.5, &"brick")
		_assert_hit(_everywhere("sweep_shape", cast, {"mask": Yard.CRATES}), 12.5, &"", crate.entity_id)
		_assert_found(_everywhere("overlap_shape", [shape, Yard.at(0, 1, -13.55)]), [crate.entity_id])
		_assert_found(_everywhere("overlap_shape", [shape, Yard.at(0, 1, -13.45)]), [])
		_assert_found(_everywhere("overlap_shape", [shape, Yard.at(0, 1, -15)], {"mask": Yard.WORLD}), [])


func test_a_shape_turns_and_scales_with_its_transform():
	var lying = Yard.at(0, 2, -1, Basis(Vector3.RIGHT, PI / 2).scaled(Vector3.ONE * 2))
	for shape in [CapsuleShape3D.new(), CylinderShape3D.new(), Yard.box(Vector3(1, 2, 1))]:
		_assert_hit(_everywhere("sweep_shape", [shape, lying, FAR - EYE], {"mask": Yard.WORLD}), 17.0, &"brick")


func test_a_shape_with_no_motion_tests_the_level_and_one_with_a_vast_motion_still_ends():
	for shape in _shapes_a_metre_wide():
		for hit in _everywhere("sweep_shape", [shape, Yard.at(0, 1, -19.6), Vector3.ZERO]):
			assert_eq([hit.distance, hit.surface], [0.0, &"brick"])
		for hit in _everywhere("sweep_shape", [shape, Yard.at(0, 1, -19.4), Vector3.ZERO]):
			assert_eq(hit, {})
		_assert_hit(_everywhere("sweep_shape", [shape, Yard.at(0, 1, -18), Vector3.FORWARD * 1e12]), 1.5, &"brick")
	var buried = player.sweep_shape(Yard.box(Vector3.ONE / 2), Yard.at(0, 1, -20.5), Vector3.ZERO)
	assert_eq([buried.distance, buried.surface], [0.0, &"brick"])
	print("expect-error: a query may be at most 1e18 m long")
	assert_eq(player.intersect_ray(EYE, Vector3.DOWN * 1e30), {})


func test_characters_are_found_by_their_layer_where_the_viewer_saw_them():
	var other = game.add_player()
	other.driver.direction = Vector2.RIGHT
	game.run(1.0)
	var drawn = player.get_view(other.local_player_id)
	var small = [Yard.box(Vector3.ONE * 0.1), Transform3D(Basis(), drawn.position + Vector3(-0.4, 1, 0))]
	var viewer = game.rules.get_player(player.local_player_id)
	_assert_found([game.rules.history.overlap_shape(small[0], small[1])], [])
	small[1].origin.x += 0.2
	_assert_found([player.callv("overlap_shape", small + [{"mask": Yard.SOLDIERS}])], [drawn.entity_id])
	_assert_found([player.callv("overlap_shape", small + [{"mask": Yard.WORLD}])], [])
	var seen = game.rules.history.get_hitboxes(game.rules.get_entity(drawn.entity_id), viewer)[0].transform
	_assert_found([game.rules.history.overlap_shape(small[0], seen, viewer)], [drawn.entity_id])
	_assert_found([game.rules.history.overlap_shape(small[0], seen)], [])


func test_an_ability_slides_by_the_mask_that_it_gives():
	_assert_hit(_in_ability(func(me): return me.sweep(Vector3.FORWARD * 30)), 4.595, &"")
	var options = {"mask": ~Yard.CLIP, "exclude": [crate.entity_id]}
	_assert_hit(_in_ability(func(me): return me.slide(Vector3.FORWARD * 30, options)), 19.595, &"brick")
	assert_almost_eq(player.local_view.position.z, -19.6, 0.01)
	assert_eq(player.get_client_stats().corrections, 0)


func test_bad_options_are_named():
	var mistakes = {
		'there is no option "collision_mask" (there is: "mask", "exclude")': {"collision_mask": 1},
		"`mask` must be an int with a bit for each layer, and its type is String": {"mask": "1"},
		"`mask` is 4294967296, but there are only 32 layers": {"mask": 1 << 32},
		"`exclude` must be an array, and its type is NetEntity": {"exclude": crate},
		"`exclude` takes entities, views and ids, and the type of an item is NetSession": {"exclude": [player]},
		"`exclude` takes entities, views and ids, and the type of an item is RID": {"exclude": [RID()]},
		"`exclude` has 16385 items, but may have 16384": {"exclude": range(16385)},
	}
	for error in mistakes:
		print("expect-error: LagCompHistory.intersect_ray: " + error)
		assert_eq(game.rules.history.intersect_ray(EYE, FAR, null, mistakes[error]), {})
		print("expect-error: NetSession.overlap_sphere: " + error)
		assert_eq(player.overlap_sphere(crate.position, 1.0, mistakes[error]).size(), 0)
	print('expect-error: NetCharacter.slide: there is no option "masks"')
	_in_ability(func(me): return me.slide(Vector3.RIGHT, {"masks": 1}))
	assert_eq(player.local_view.position.x, 0.0)


func test_bad_shapes_are_named():
	var many = PackedVector3Array(range(1025).map(func(step): return Vector3(sin(step), cos(step), step % 2)))
	var mistakes = {
		"the shape is null": [null, Transform3D()],
		"a query cannot use a ConcavePolygonShape3D": [ConcavePolygonShape3D.new(), Transform3D()],
		"the shape has 0 points": [ConvexPolygonShape3D.new(), Transform3D()],
		"the shape has 1025 points": [Duel.with(ConvexPolygonShape3D.new(), {"points": many}), Transform3D()],
		"must be scaled alike on every axis": [SphereShape3D.new(), Transform3D().scaled(Vector3(1, 2, 1))],
		"the transform is not finite": [SphereShape3D.new(), Yard.at(NAN, 0, 0)],
		"must lie within 4096 m of its origin": [Yard.box(Vector3.ONE * 1e30), Transform3D()],
	}
	for error in mistakes:
		print("expect-error: " + error)
		assert_eq(player.callv("sweep_shape", mistakes[error] + [Vector3.DOWN]), {})
