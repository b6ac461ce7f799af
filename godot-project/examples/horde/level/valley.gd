@tool
extends NetLevel
## Makes the valley's ground from noise, as a terrain addon would, and hands its heights to Tickwire.

## The points along each side, and the metres between two.
const WIDTH: int = 65
const SPACING: float = 2.0
const GRID: Transform3D = Transform3D(Vector3.RIGHT * SPACING, Vector3.UP, Vector3.BACK * SPACING, Vector3.ZERO)

@export var noise: FastNoiseLite

var _heights: PackedFloat32Array = []


func _ready() -> void:
	for index: int in WIDTH * WIDTH:
		_heights.append(_height_at(_spot(index)))
	if not Engine.is_editor_hint():
		add_height_map(_heights, WIDTH, GRID, 1, "grass")
	_draw_ground()
	_scatter($Forest, 0.16, 7.0, INF)
	_scatter($Grass, 1.0, -1.0, 0.8)
	_scatter($Toadstools, 0.07, -1.0, 0.8)


## Heights are rounded so that every machine gets the same ones.
func _height_at(spot: Vector2) -> float:
	var outward: float = ((spot - Vector2(0, -6)) / Vector2(27, 36)).length()
	var rough: float = noise.get_noise_2dv(spot)
	var cliffs: float = smoothstep(1.0, 1.2, outward) * (7.5 + rough * 3.0)
	var hills: float = maxf(outward - 1.25, 0.0) * (6.0 + rough * 12.0)
	return snappedf(cliffs + hills + rough * 0.7 * smoothstep(11.0, 17.0, absf(spot.x)), 1.0 / 64.0)


func _spot(index: int) -> Vector2:
	return (Vector2(index % WIDTH, floorf(index / float(WIDTH))) - Vector2.ONE * (WIDTH - 1) / 2.0) * SPACING


func _point(index: int) -> Vector3:
	return Vector3(_spot(index).x, _heights[index], _spot(index).y)


func _draw_ground() -> void:
	var surface: SurfaceTool = SurfaceTool.new()
	surface.begin(Mesh.PRIMITIVE_TRIANGLES)
	surface.set_smooth_group(-1)
	for row: int in WIDTH - 1:
		for column: int in WIDTH - 1:
			for corner: int in [0, 1, WIDTH, 1, WIDTH + 1, WIDTH]:
				surface.add_vertex(_point(row * WIDTH + column + corner))
	surface.generate_normals()
	var ground: MeshInstance3D = MeshInstance3D.new()
	ground.mesh = surface.commit()
	ground.material_override = preload("ground.tres")
	add_child(ground)


## Copies a plant to a share of the points that lie between two heights and off the road. It is for looks alone.
func _scatter(plant: MeshInstance3D, share: float, lowest: float, highest: float) -> void:
	var dice: RandomNumberGenerator = RandomNumberGenerator.new()
	dice.seed = plant.name.hash()
	var places: Array[Transform3D] = []
	for index: int in _heights.size() - WIDTH:
		var at: Vector3 = _point(index).lerp(_point(index + WIDTH), dice.randf())
		if dice.randf() < share and at.y > lowest and at.y < highest and (absf(at.x) > 4.0 or at.z > 0.0 or at.y > 1.0):
			at.x += dice.randf_range(-0.9, 0.9)
			places.append(Transform3D(Basis(Vector3.UP, dice.randf() * TAU) * dice.randf_range(0.7, 1.4), at))
	var copies: MultiMeshInstance3D = MultiMeshInstance3D.new()
	copies.multimesh = MultiMesh.new()
	copies.multimesh.transform_format = MultiMesh.TRANSFORM_3D
	copies.multimesh.mesh = plant.mesh
	copies.multimesh.instance_count = places.size()
	for index: int in places.size():
		copies.multimesh.set_instance_transform(index, places[index])
	copies.material_override = plant.material_override
	copies.cast_shadow = plant.cast_shadow
	add_child(copies)
