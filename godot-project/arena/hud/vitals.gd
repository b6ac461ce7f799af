extends Control
## Health, dash and ammo of the soldier in view. They are detail fields, which only its owner and its watchers get.

const LOW_HEALTH: int = 30
const LOW_COLOR: Color = Color(1.0, 0.4, 0.35)
const DASH_SECONDS: float = 2.0

@onready var _screen: ArenaScreen = owner


func _process(_delta: float) -> void:
	var soldier: SoldierView = _screen.subject
	visible = soldier != null
	if not visible:
		return
	var arms: NetArsenal = soldier.arsenal
	var ammo: int = arms.get_ammo()
	%Health.text = str(soldier.health)
	%Health.modulate = LOW_COLOR if soldier.health <= LOW_HEALTH else Color.WHITE
	%HealthBar.value = soldier.health
	%DashBar.ratio = 1.0 - soldier.dash_cooldown / DASH_SECONDS
	%Ammo.text = str(ammo)
	%Ammo.modulate = LOW_COLOR if ammo == 0 else Color.WHITE
	%Weapon.text = "RELOADING" if soldier.reloading else arms.in_hand.to_upper()
	if arms.in_hand in CtfArmoury.GUNS:
		%Weapon.text += "  +%d" % arms.get_reserve()
	%Grenades.text = "%s  %d" % ["STICKIES" if arms.has(&"sticky") else "GRENADES", soldier.grenades]
