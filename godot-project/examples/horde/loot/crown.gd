extends NetEntity
## Floats where the level put it, until it can sit on the head of the knight who has the most coins.

const ON_THE_HELMET: Transform3D = Transform3D(Basis.IDENTITY, Vector3(0.0, 0.47, 0.0))

@onready var _home: Transform3D = transform


func _ready() -> void:
	$Count.timeout.connect(_crown_the_richest)


func _crown_the_richest() -> void:
	var richest: NetEntity = get_carrier()
	for knight: HordeKnight in (rules as HordeRules).get_knights():
		if _coins_of(knight) > _coins_of(richest):
			richest = knight
	if richest == null:
		transform = _home
	elif richest != get_carrier():
		attach_to(richest, "head", ON_THE_HELMET)


func _coins_of(knight: NetEntity) -> int:
	return (knight.player as HordeTypes.PlayerFields).coins if knight else 0
