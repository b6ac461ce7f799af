extends NetView3D
## A barrier as players see it: a pane in its builder's colour, which fades as it takes damage.

const FULL_HEALTH: float = 200.0

@onready var _pane: StandardMaterial3D = $Pane.material_override


func _ready() -> void:
	field_changed.connect(_refresh.unbind(2))
	_refresh()


func _refresh() -> void:
	_pane.albedo_color = Color(ArenaPalette.of(self), lerpf(0.15, 0.7, self.health / FULL_HEALTH))
