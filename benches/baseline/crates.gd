extends RefCounted
## The crates of the bodies' benchmark, for the baseline and for Tickwire alike.

const SIZE: float = 0.6
## Each crate is thrown this often, in ticks, which keeps it awake.
const THROW_TICKS: int = 60
## One that has strayed this far is put back.
const LEASH: float = 8.0


static func make() -> RigidBody3D:
	var crate: RigidBody3D = RigidBody3D.new()
	var collider: CollisionShape3D = CollisionShape3D.new()
	collider.shape = BoxShape3D.new()
	collider.shape.size = Vector3.ONE * SIZE
	crate.mass = 10.0
	crate.add_child(collider)
	collider.owner = crate
	return crate


## Throws those whose turn it is. They may be nodes or entities.
static func throw(crates: Array, homes: PackedVector3Array, tick: int) -> void:
	for index: int in range(tick % THROW_TICKS, crates.size(), THROW_TICKS):
		var heading: float = index + tick * 0.7
		if crates[index].position.distance_to(homes[index]) > LEASH:
			crates[index].position = homes[index]
		crates[index].linear_velocity = Vector3(sin(heading) * 3.0, 3.0, cos(heading) * 3.0)
		crates[index].angular_velocity = Vector3(cos(heading), 0.5, sin(heading)) * 2.0
