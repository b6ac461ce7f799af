extends NetEntity
## A crystal that shoots at foes. The AI aims it, unless a knight is down while others fight on.

var _keeper: NetPlayer

@onready var _horde: HordeRules = rules


func _ready() -> void:
	rules.set_entity_ai(self, NetRules.BOT_FIGHT)


func _tick(_delta: float) -> void:
	var fallen: Array[NetPlayer] = []
	for knight: HordeKnight in _horde.get_knights():
		if knight.health == 0 and _horde.get_nearest_knight(position):
			fallen.append(knight.player)
	if _keeper == null and fallen:
		_keeper = fallen[0]
		rules.set_steered_entity(_keeper, self)
	elif _keeper and _keeper not in fallen:
		_keeper = null
		rules.set_entity_ai(self, NetRules.BOT_FIGHT)
