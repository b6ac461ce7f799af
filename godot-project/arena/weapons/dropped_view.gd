extends ArenaTypes.DroppedView3D
## A gun that waits to be picked up, turning over its ring.

const RADIANS_PER_SECOND: float = 2.0


func _ready() -> void:
	watch_field(&"weapon", _show_gun)


func _process(delta: float) -> void:
	$Spinner.rotate_y(RADIANS_PER_SECOND * delta)


func _show_gun(gun: StringName) -> void:
	if SoldierModel.GUNS.has(gun):
		$Spinner.add_child(SoldierModel.GUNS[gun].instantiate())
