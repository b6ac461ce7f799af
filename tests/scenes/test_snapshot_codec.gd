extends GutTest
## SnapshotCodec runs the real codec on dictionaries.

const Parts := preload("fixtures/describing/parts.gd")

var codec: SnapshotCodec
var health: NetField


func before_each():
	health = Parts.field("health", NetField.KIND_INT, {max_value = 100, default_value = 100})
	var fields := [
		health,
		Parts.field("heat", NetField.KIND_FLOAT, {max_value = 1.0, precision = 0.25}),
		Parts.field("shielded", NetField.KIND_BOOL, {audience = NetField.AUDIENCE_DETAIL}),
		Parts.field("goal", NetField.KIND_VECTOR3, {min_value = -10.0, max_value = 10.0, precision = 0.5}),
		Parts.field("paint", NetField.KIND_COLOR),
		Parts.field("mood", NetField.KIND_ENUM, {options = ["calm", "wary", "angry"], default_value = 1}),
		Parts.field("score", NetField.KIND_INT, {frequency = NetField.FREQUENCY_LOW}),
	]
	codec = SnapshotCodec.new()
	codec.game = Parts.game({entity_types = [Parts.character({fields = fields})]})


func _round_trip(state: Dictionary) -> Dictionary:
	return codec.decode("soldier", codec.encode("soldier", state))


func test_every_kind_of_value_comes_back():
	var exact := {
		"position": Vector3(12.5, -3, 700),
		"velocity": Vector3(6, 0, -1.5),
		"health": 42,
		"heat": 0.75,
		"shielded": true,
		"goal": Vector3(-9.5, 0, 3),
		"paint": Color.MAGENTA,
		"mood": 2,
	}
	var decoded := _round_trip(exact.merged({yaw = -2.0, pitch = 0.5}))
	for key: String in exact:
		assert_eq(decoded[key], exact[key], key)
	assert_almost_eq(decoded.yaw, -2.0, 0.001)
	assert_almost_eq(decoded.pitch, 0.5, 0.001)
	assert_false(decoded.has("score"), "a low-frequency field is no part of a snapshot")


func test_values_are_clamped_and_rounded():
	var decoded := _round_trip({health = 900, heat = 0.3, mood = -1})
	assert_eq([decoded.health, decoded.heat, decoded.mood], [100, 0.25, 0])


func test_a_missing_key_comes_from_the_baseline_and_then_the_default():
	var baseline := {heat = 0.5}
	var decoded := codec.decode("soldier", codec.encode("soldier", {shielded = true}, baseline), baseline)
	assert_eq([decoded.shielded, decoded.heat, decoded.health, decoded.mood], [true, 0.5, 100, 1])


func test_a_typed_dictionary_is_a_state_too():
	var state: Dictionary[StringName, int] = {&"health": 7}
	assert_eq(codec.decode("soldier", codec.encode("soldier", state, state), state).health, 7)


func test_an_unchanged_state_takes_one_byte():
	var state := {position = Vector3(100, 20, 30), health = 3, paint = Color.RED}
	assert_eq(codec.encode("soldier", state, state).size(), 1)
	assert_gt(codec.encode("soldier", state).size(), 10)


func test_the_bits_of_the_fields_add_up_to_the_bytes():
	var state := {position = Vector3(1, 2, 3), health = 3, paint = Color.RED}
	var bits := codec.get_field_bits("soldier", state)
	assert_eq([bits.health, bits.paint, bits.heat], [2 + 7, 6 + 32, 0], "only what has changed is named")
	var total := 0
	for cost: int in bits.values():
		total += cost
	assert_eq(ceili(total / 8.0), codec.encode("soldier", state).size())


func test_bad_bytes_give_an_error_and_nothing():
	var bytes := codec.encode("soldier", {paint = Color.RED})
	for bad: PackedByteArray in [PackedByteArray(), bytes.slice(0, -1), bytes + PackedByteArray([1])]:
		print('expect-error: the bytes are not a state of "soldier"')
		assert_true(codec.decode("soldier", bad).is_empty())


func test_a_bad_state_is_named():
	var states := {
		'"helth" in the state: "soldier" has no such snapshot field': {helth = 1},
		'"score" in the state: "soldier" has no such snapshot field': {score = 1},
		'"health" in the state: it takes a finite number': {health = "full"},
		'"yaw" in the state: it takes a finite number': {yaw = NAN},
		"is not finite": {position = Vector3.INF},
	}
	for cause: String in states:
		print("expect-error: ", cause)
		assert_true(codec.encode("soldier", states[cause]).is_empty())


func test_an_unknown_type_and_a_missing_game_are_named():
	print('expect-error: no entity type "tank"; use one of: soldier')
	assert_true(codec.encode("tank", {}).is_empty())
	print("expect-error: `game` is empty")
	assert_eq(SnapshotCodec.new().get_schema_hash(), 0)


func test_the_hash_follows_the_fields():
	var before := codec.get_schema_hash()
	health.max_value = 200
	assert_ne(codec.get_schema_hash(), before)
	health.max_value = 100
	assert_eq(codec.get_schema_hash(), before)


func test_a_saved_game_loads_with_the_same_schema():
	var path := "user://saved_game_%d.tres" % OS.get_process_id()
	assert_eq(ResourceSaver.save(codec, path), OK)
	var loaded: SnapshotCodec = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE_DEEP)
	DirAccess.remove_absolute(path)
	assert_eq(loaded.get_schema_hash(), codec.get_schema_hash())
	assert_eq(loaded.game.levels.keys(), ["yard"])
