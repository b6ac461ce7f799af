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


func _refresh() -> void:
	model.visible = alive and not is_first_person
	model.tint(color)
	_name_tag.visible = model.visible
	_name_tag.text = "" if player == null else player.name
	_name_tag.modulate = color.lightened(0.4)
