class_name HordeWaves
extends NetTimer
## Lets a wave's foes out of the level's lairs, one at each timeout.

signal beaten

const SECONDS_BETWEEN_FOES: float = 0.03
const MOST_AT_ONCE: int = 400
const FOES_FOR_EACH_BRUTE: int = 35

var _waiting: int = 0
var _lairs: Array[Node] = []

@onready var _rules: HordeRules = get_parent()


func _ready() -> void:
	timeout.connect(_release)


func begin() -> void:
	var wave: int = _rules.siege.wave
	_waiting = 10 * wave * (wave + 3)
	_rules.siege.foes_left = _waiting
	var is_open: Callable = func(lair: Node) -> bool: return lair.get_meta("first_wave") <= wave
	_lairs = _rules.get_level_nodes("lairs").filter(is_open)
	start(SECONDS_BETWEEN_FOES)


func _release() -> void:
	if _waiting == 0 or _rules.siege.foes_left - _waiting >= MOST_AT_ONCE:
		return
	var type_name: String = "brute" if _waiting % FOES_FOR_EACH_BRUTE == 0 else "imp"
	var foe: HordeFoe = _rules.spawn(type_name, _rules.sample_path(_lairs.pick_random(), randf()))
	foe.died.connect(_on_foe_died)
	_waiting -= 1


func _on_foe_died() -> void:
	_rules.siege.foes_left -= 1
	if _rules.siege.foes_left == 0 and not is_stopped():
		stop()
		beaten.emit()
