extends GutTest
## A skeleton is posed when a camera could tell, or something else depends on it, and is otherwise left alone.

const Duel = preload("fixtures/duel/duel.gd")
const Puppet = preload("fixtures/rigs/puppet.gd")
const Timeline = preload("res://addons/tickwire/ui/replay_timeline.gd")
const AHEAD = Vector3(3, 0, -10)
const BEHIND = Vector3(0, 0, 10)
const FRAMES = 12

var running
var player
var screen
var camera


## Begins a match in a world of its own, whose camera looks along -Z. Every crate's bones move in every frame.
func _begin(rig_properties = {}, type_properties = {}):
	var model = Puppet.scene(Puppet.clip("walk"))
	var game = Puppet.game(rig_properties.merged({"scene": model}))
	var root = NetView3D.new()
	root.add_child(model.instantiate())
	for node in root.find_children("*", "", true, false):
		node.owner = root
	Duel.with(game.entity_types[1], type_properties.merged({"view_scene": Duel.pack(root), "effects": ["creak"]}))
	screen = add_child_autofree(Duel.with(SubViewport.new(), {"own_world_3d": true, "size": Vector2i(640, 360)}))
	running = Duel.add(screen, NetTestMatch.new(), {"game": game, "frames_per_second": 60})
	running.start()
	player = running.add_player()
	camera = Duel.add(screen, Camera3D.new(), {"position": Vector3.UP})


func _spawn(at):
	var id = running.rules.spawn(&"crate", Transform3D(Basis(), at)).entity_id
	running.run(0.5)
	return player.get_view(id)


func _skeleton(view):
	return view.find_child("Bones", true, false)


func _hand(view):
	return _skeleton(view).get_children().filter(func(node): return node is BoneAttachment3D)[2]


func _frame():
	running.run_until(func(): return true, 1.0)


## In how many of the next frames a view gets a new pose.
func _poses(view):
	var count = 0
	for _index in FRAMES:
		var before = _skeleton(view).get_bone_pose(2)
		_frame()
		count += int(_skeleton(view).get_bone_pose(2) != before)
	return count


## How far the node on a view's hand is from the hitbox that the server would check.
func _error(view):
	return _hand(view).get_child(0).global_position.distance_to(view.get_hitboxes()[2].transform.origin)


func test_only_what_is_in_view_is_posed_and_all_is_moved():
	_begin()
	var views = [_spawn(AHEAD), _spawn(BEHIND)]
	assert_eq(views.map(_poses), [FRAMES, 0])
	running.rules.get_entity(views[1].entity_id).position = BEHIND * 2
	running.run(0.5)
	assert_eq(views[1].global_position, BEHIND * 2)
	camera.rotation.y = PI
	assert_eq(views.map(_poses), [0, FRAMES])
	views[1].hide()
	assert_eq(_poses(views[1]), 0)


func test_with_no_camera_or_with_the_switch_all_is_posed():
	_begin({"always_pose": true})
	assert_eq(_poses(_spawn(BEHIND)), FRAMES)
	_begin()
	camera.free()
	assert_eq(_poses(_spawn(BEHIND)), FRAMES)


func test_a_small_view_is_posed_less_often_unless_it_is_aimed_at_or_magnified():
	_begin()
	var view = _spawn(Vector3(60, 0, -90))
	assert_eq(_poses(view), FRAMES / 4)
	camera.look_at(view.position)
	assert_eq(_poses(view), FRAMES)
	camera.rotate_y(0.11)
	assert_eq(_poses(view), FRAMES / 4)
	camera.fov = 8.0
	assert_eq(_poses(view), FRAMES)


func test_every_camera_of_the_world_counts_while_it_draws():
	_begin()
	var view = _spawn(BEHIND)
	var mirror = Duel.add(screen, SubViewport.new())
	var lens = Duel.add(mirror, Camera3D.new(), {"rotation": Vector3(0, PI, 0)})
	for projection in [Camera3D.PROJECTION_PERSPECTIVE, Camera3D.PROJECTION_ORTHOGONAL, Camera3D.PROJECTION_FRUSTUM]:
		lens.projection = projection
		assert_eq(_poses(view), FRAMES)
	mirror.render_target_update_mode = SubViewport.UPDATE_DISABLED
	assert_eq(_poses(view), 0)
	Duel.with(mirror, {"render_target_update_mode": SubViewport.UPDATE_ALWAYS, "own_world_3d": true})
	assert_eq(_poses(view), 0)
	Duel.add(screen, ReflectionProbe.new(), {"update_mode": ReflectionProbe.UPDATE_ALWAYS})
	assert_gt(_poses(view), 0)


func test_a_shadow_that_falls_into_view_counts():
	_begin()
	var view = _spawn(BEHIND)
	var sun = Duel.add(screen, DirectionalLight3D.new(), {"rotation": Vector3(-0.1, 0, 0)})
	assert_eq(_poses(view), 0)
	sun.shadow_enabled = true
	assert_eq(_poses(view), FRAMES)
	sun.rotation.y = PI
	assert_eq(_poses(view), 0)
	var lamp = {"position": BEHIND * 2, "omni_range": 40.0, "shadow_enabled": true}
	lamp = Duel.add(screen, OmniLight3D.new(), lamp)
	assert_eq(_poses(view), FRAMES)
	lamp.omni_range = 12.0
	assert_eq(_poses(view), 0)


func test_what_hangs_on_a_bone_keeps_it_posed_while_it_matters():
	_begin()
	var view = _spawn(BEHIND)
	var lance = Duel.with(MeshInstance3D.new(), {"mesh": Duel.with(BoxMesh.new(), {"size": Vector3(0.1, 0.1, 30)})})
	var sound = Duel.with(AudioStreamPlayer3D.new(), {"stream": AudioStreamGenerator.new(), "autoplay": true})
	var script = Duel.with(GDScript.new(), {"source_code": "extends Node\nfunc _process(_delta):\n\tpass\n"})
	script.reload()
	for node in [lance, sound, script.new(), Area3D.new(), SpotLight3D.new(), CPUParticles3D.new()]:
		_hand(view).add_child(node)
		assert_eq(_poses(view), FRAMES, node.get_class())
		if node is Light3D or node is MeshInstance3D:
			node.hide()
			assert_eq(_poses(view), 0, node.get_class())
		node.free()
		_hand(view).add_child(Node.new())
		assert_eq(_poses(view), 0)
	await wait_seconds(0.1)


func test_a_script_gets_the_true_pose_when_it_asks_and_in_handlers():
	_begin()
	var view = _spawn(BEHIND)
	running.run(0.2)
	assert_gt(_error(view), 0.01)
	view.force_update_pose()
	assert_lt(_error(view), 0.0001)
	var errors = []
	view.effect.connect(func(_name, _at): errors.append(_error(view)))
	view.alive_changed.connect(func(_alive): errors.append(_error(view)))
	running.rules.get_entity(view.entity_id).emit_effect(&"creak")
	running.run(0.3)
	running.rules.get_entity(view.entity_id).alive = false
	running.run(0.3)
	assert_eq(errors.size(), 2)
	assert_lt(errors.max(), 0.0001)


func test_a_camera_that_snaps_round_late_in_a_frame_finds_the_view_posed():
	_begin()
	var view = _spawn(BEHIND)
	var turn = func(): camera.rotation.y = PI
	var ways = [turn, turn.call_deferred, func(): create_tween().tween_callback(turn)]
	for way in ways:
		camera.rotation.y = 0.0
		await wait_process_frames(2)
		await get_tree().process_frame
		running.run(0.2)
		assert_gt(_error(view), 0.01)
		way.call()
		await get_tree().process_frame
		assert_lt(_error(view), 0.0001)


func test_a_skeleton_idles_until_it_is_given_a_modifier():
	_begin()
	var view = _spawn(BEHIND)
	assert_false(_skeleton(view).is_processing_internal())
	var runs = Duel.record(Duel.add(_skeleton(view), SkeletonModifier3D.new()).modification_processed)
	_frame()
	await wait_process_frames(5)
	assert_gte(runs.size(), 4)


func test_hitbox_nodes_can_be_left_out_of_views():
	_begin({}, {"remove_hitbox_nodes": true})
	var view = _spawn(AHEAD)
	assert_eq(view.find_children("*", "BoneAttachment3D", true, false), [])
	assert_eq([view.get_hitboxes().size(), _poses(view)], [4, FRAMES])


func test_a_timeline_draws_no_more_notches_than_fit_and_still_names_its_markers():
	var timeline = add_child_autofree(Duel.with(Timeline.new(), {"size": Vector2(800, 20)}))
	var markers: Array[Dictionary] = []
	for index in 65_535:
		markers.append({"seconds": index / 100.0, "label": "early"})
	markers.append({"seconds": 900.0, "label": "last"})
	timeline.show_recording(1000.0, markers)
	assert_between(timeline.notches().size(), 200, 400)
	assert_almost_eq(timeline.notches()[-1], timeline.place_of(markers[-1]), 0.01)
	assert_eq(timeline.get_tooltip(Vector2(timeline.place_of(markers[-1]) + 2, 0)), "last")
	assert_eq(timeline.get_tooltip(Vector2(timeline.place_of(markers[-1]) - 9, 0)), "")
	assert_eq(timeline.get_tooltip(Vector2(100, 0)).count("early"), Timeline.MAX_HOVERED)
