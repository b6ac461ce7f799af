extends GutTest
## A dedicated server's export strips meshes. The faces that it keeps must make the level that its players have.

const Duel = preload("fixtures/duel/duel.gd")
const KeptFaces = preload("res://addons/tickwire/editor/kept_faces.gd")


func _level():
	var level = Duel.with(NetLevel.new(), {"collision_from_meshes": true})
	var listed = ArrayMesh.new()
	var slab = Duel.with(BoxMesh.new(), {"size": Vector3(20.00003, 1, 20)})
	listed.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, slab.get_mesh_arrays())
	Duel.add(level, MeshInstance3D.new(), {"mesh": listed, "position": Vector3.DOWN * 2})
	Duel.add(level, MeshInstance3D.new(), {"mesh": SphereMesh.new(), "position": Vector3(5, 0, 0)})
	var block = Duel.add(level, CSGBox3D.new(), {"use_collision": true, "position": Vector3(-5, 0, 0)})
	Duel.add(block, CSGMesh3D.new(), {"mesh": PrismMesh.new(), "position": Vector3.UP * 0.7})
	var hills = Duel.with(HeightMapShape3D.new(), {"map_data": PackedFloat32Array([0, 1, 0.5, 0.25])})
	Duel.add(
		Duel.add(level, StaticBody3D.new(), {"position": Vector3(0, 0, 5)}), CollisionShape3D.new(), {"shape": hills}
	)
	Duel.add(level, Marker3D.new()).add_to_group("spawn", true)
	return level


func _game(level):
	return Duel.with(Duel.game(), {"levels": {"yard": Duel.pack(level)}})


func test_field_fault_a_server_with_its_visuals_stripped_has_the_ground_that_its_players_have():
	var stripped = _level()
	assert_true(KeptFaces.keep(stripped))
	for node in stripped.find_children("*", "", true, false).filter(func(each): return "mesh" in each):
		node.mesh = node.mesh.create_placeholder()
	var server = Duel.session(self, _game(stripped))
	assert_eq(server.serve(), OK)
	# A player whose level differs in any way is turned away.
	var guest = Duel.session(self, _game(_level()))
	guest.join(server.listening_address)
	var has_landed = func(): return guest.local_view != null and absf(guest.local_view.position.y + 1.5) < 0.05
	await wait_until(func(): return has_landed.call() or guest.state == NetSession.STATE_OFFLINE, 20)
	assert_true(has_landed.call(), guest.disconnect_reason)
