extends RefCounted
## Turns hitboxes into one mesh of lines.

const SEGMENTS: int = 16


## The edges of each box, and the rings and profiles of each capsule or sphere, in the world's frame.
static func outline(hitboxes: Array) -> ArrayMesh:
	var lines: PackedVector3Array = []
	for hitbox: Dictionary in hitboxes:
		var at: Transform3D = hitbox.transform
		lines.append_array(at * (_box(hitbox.size) if hitbox.has("size") else _capsule(hitbox.radius, hitbox.height)))
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	arrays[Mesh.ARRAY_VERTEX] = lines
	var mesh: ArrayMesh = ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_LINES, arrays)
	return mesh


static func _box(size: Vector3) -> PackedVector3Array:
	var box: AABB = AABB(-size / 2.0, size)
	var lines: PackedVector3Array = []
	for corner: int in 8:
		for axis: int in [1, 2, 4]:
			if corner & axis == 0:
				lines.append_array([box.get_endpoint(corner), box.get_endpoint(corner | axis)])
	return lines


static func _capsule(radius: float, height: float) -> PackedVector3Array:
	var cap: Vector3 = Vector3.UP * (height / 2.0 - radius)
	var lines: PackedVector3Array = []
	for segment: int in SEGMENTS:
		var from: Vector2 = Vector2.from_angle(TAU * segment / SEGMENTS) * radius
		var to: Vector2 = Vector2.from_angle(TAU * (segment + 1) / SEGMENTS) * radius
		for end: Vector3 in [cap, -cap]:
			lines.append_array([end + Vector3(from.x, 0.0, from.y), end + Vector3(to.x, 0.0, to.y)])
		var centre: Vector3 = cap * signf(from.y + to.y)
		lines.append_array([centre + Vector3(from.x, from.y, 0.0), centre + Vector3(to.x, to.y, 0.0)])
		lines.append_array([centre + Vector3(0.0, from.y, from.x), centre + Vector3(0.0, to.y, to.x)])
	for side: Vector3 in [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
		lines.append_array([side * radius + cap, side * radius - cap])
	return lines
