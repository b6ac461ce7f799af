class_name SoldierView
extends ArenaTypes.SoldierView3D
## A soldier as players see it. Tickwire moves and poses it, so this script only reacts to changes.

## Whether the camera is at this soldier's eye, from where its body would block the view.
var is_first_person: bool = false:
	set(value):
		is_first_person = value
		_refresh()

@onready var model: SoldierModel = $Model
@onready var _name_tag: Label3D = $NameTag


func _ready() -> void:
	watch_field(&"color", _refresh.unbind(1))
	alive_changed.connect(_refresh.unbind(1))
	if player != null:
		player.field_changed.connect(_refresh.unbind(2))
	arsenal.changed.connect(_take_gun)
	_take_gun()


func _take_gun() -> void:
	model.hold(arsenal.in_hand)


func _refresh() -> void:
	model.visible = alive and not is_first_person
	model.tint(ArenaPalette.of(self))
	_name_tag.visible = model.visible
	_name_tag.text = "" if player == null else player.name
	_name_tag.modulate = ArenaPalette.of(self).lightened(0.4)
