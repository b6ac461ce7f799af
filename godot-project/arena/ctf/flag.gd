class_name CtfFlag
extends ArenaTypes.FlagEntity
## A team's flag, on the server. An enemy who touches it carries it, and its own team returns it or captures at it.

## The event is "took", "dropped", "returned" or "captured". The player is null if nobody did it.
signal handled(event: String, player: NetPlayer)

enum State { HOME, CARRIED, DROPPED }

const REACH: float = 0.7
const RETURN_SECONDS: float = 20.0
## In the frame of the chest bone, whose front is +Z.
const ON_THE_BACK: Transform3D = Transform3D(Basis(Vector3.UP, PI), Vector3(0.0, -0.6, -0.24))

var home: Vector3

var _return_in: float = 0.0


func _tick(delta: float) -> void:
	if rules.match_fields.is_intermission:
		return
	if state == State.CARRIED:
		# A carrier who has left the match is null.
		if get_carrier() == null or not get_carrier().alive:
			_drop()
		return
	_return_in -= delta
	if state == State.DROPPED and _return_in <= 0.0:
		go_home("returned", null)
		return
	for entity: NetEntity in rules.history.overlap_sphere(position + Vector3.UP * REACH, REACH):
		if entity.type_name == ArenaSoldiers.TYPE and entity.alive and _touch(entity):
			return


func go_home(event: String, player: NetPlayer) -> void:
	teleport(Transform3D(Basis(), home))
	state = State.HOME
	handled.emit(event, player)


## Says whether that moved this flag.
func _touch(soldier: NetEntity) -> bool:
	if soldier.team != side:
		attach_to(soldier, "chest", ON_THE_BACK)
		state = State.CARRIED
		handled.emit("took", soldier.player)
		return true
	if state == State.DROPPED:
		go_home("returned", soldier.player)
		return true
	for carried: CtfFlag in soldier.get_attached_entities():
		carried.go_home("captured", soldier.player)
	return false


func _drop() -> void:
	var carrier: NetEntity = get_carrier()
	# The flag itself, on the back of one who stands at a wall, may be inside that.
	var ground: Vector3 = rules.floor_under(carrier.position if carrier else position)
	if not ground.is_finite():
		go_home("returned", null)
		return
	teleport(Transform3D(Basis(), ground))
	state = State.DROPPED
	_return_in = RETURN_SECONDS
	handled.emit("dropped", carrier.player if carrier else null)
