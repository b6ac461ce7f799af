extends GutTest
## What is in hand, where a turret fires from, and guns together with abilities, projectiles and a third-person camera.

const Duel = preload("fixtures/duel/duel.gd")
const Guns = preload("fixtures/guns/range.gd")
const Kit = preload("fixtures/controller/kit.gd")
const Handling = preload("fixtures/guns/gun_handling.gd")

var _game
var _ann
var _soldier


func _start(described):
	_game = Duel.virtual_match(self, described, {"lag_ms": 150})
	_ann = _game.add_player()
	_game.run(0.5)
	_soldier = _game.rules.get_entity(_ann.local_player_id)


## The weapons of the hits that follow a press.
func _tap(action = "fire"):
	_game.rules.hits.clear()
	Duel.tap(_ann, action)
	_game.run(0.8)
	return _game.rules.hits.map(func(hit): return hit.weapon)


func _in_hand():
	return [_soldier.arsenal.in_hand, _ann.local_view.arsenal.in_hand]


func _with_shell(described):
	var shell = {"projectile_name": "shell", "splash_radius": 0, "knockback": 0}
	described.projectiles.append(Duel.with(NetProjectile.new(), shell))
	return described


func test_a_turret_on_the_floor_hits_with_its_gun_and_its_shell():
	for shape in [[null, 0.0, 0.25], [BoxShape3D.new(), 0.0, 0.25], [BoxShape3D.new(), 0.5, 0.5]]:
		var described = _with_shell(Guns.game([]))
		Duel.with(described.entity_types[1], {"shape": shape[0], "shape_offset": Vector3.UP * shape[1]})
		described.entity_types[1].weapons.assign([Guns.weapon("gun", {"slot": 2})])
		_start(described)
		var turret = _game.rules.spawn(&"crate", Kit.at(5, 0, 5))
		_game.run(0.5)
		for eye in [turret.eye_position, _ann.get_view(turret.entity_id).eye_position]:
			assert_almost_eq(eye, Vector3(5, shape[2], 5), Vector3.ONE * 0.01)
		var aim = _soldier.eye_position - turret.eye_position
		turret.arsenal.fire(&"gun", aim)
		_game.rules.launch_projectile(&"shell", turret.eye_position, aim, {"shooter": turret})
		_game.run(1.0)
		assert_eq(_game.rules.hits.map(func(hit): return hit.target), [_soldier, _soldier])


func test_the_weapon_in_hand_is_the_one_that_fires():
	for first in [Guns.weapon("first"), Guns.weapon("first", {"slot": 2})]:
		_start(Guns.game([first, Guns.weapon("second", {"slot": 2})]))
		_ann.driver.weapon_slot = 2
		for arsenal in [_soldier.arsenal, _ann.local_view.arsenal]:
			print('expect-error: "first" comes before "second"')
			assert_false(arsenal.select(&"second"))
		assert_eq(_tap() + _in_hand(), [&"first", &"first", &"first"])
		_soldier.arsenal.take(&"first")
		assert_true(_soldier.arsenal.select(&"second"))
		_game.run(0.5)
		assert_eq(_tap() + _in_hand(), [&"second", &"second", &"second"])


func test_the_key_of_an_empty_slot_is_forgotten():
	var shotgun = Guns.weapon("shotgun", {"slot": 2, "carried_at_spawn": false})
	_start(Guns.game([Guns.weapon("rifle", {"slot": 0}), shotgun]))
	_ann.driver.weapon_slot = 2
	_game.run(0.5)
	_soldier.arsenal.give(&"shotgun")
	_game.run(0.5)
	assert_eq(_in_hand(), [&"rifle", &"rifle"])
	_ann.driver.weapon_slot = 2
	assert_eq(_tap(), [&"shotgun"])
	_ann.driver.weapon_slot = 7
	_game.run(0.5)
	assert_eq(_ann.driver.weapon_slot, 7, "a slot that no weapon uses is the game's own")


func test_a_character_spawns_holding_its_lowest_slot():
	_start(Guns.game([Guns.weapon("sniper", {"slot": 3}), Guns.weapon("shotgun", {"slot": 2})]))
	assert_eq(_in_hand() + _tap(), [&"shotgun", &"shotgun", &"shotgun"])
	assert_eq(_ann.get_client_stats().corrections, 0)


func test_dropping_and_picking_up_neither_makes_nor_loses_rounds():
	_start(Guns.game([Guns.weapon("shotgun", {"slot": 0, "magazine": 6, "reserve": 12, "reload_seconds": 1})]))
	var rules = _game.rules
	var arms = _soldier.arsenal
	arms.set_ammo(&"shotgun", 2)
	arms.set_reserve(&"shotgun", 1)
	for _twice in 2:
		rules.drop(_soldier, &"shotgun")
	assert_eq(rules.get_entities().size(), 2)
	rules.pick_up(_soldier, rules.get_entities().back())
	assert_eq([arms.get_ammo(), arms.get_reserve()], [2, 1])
	rules.drop(_soldier, &"shotgun")
	arms.give(&"shotgun")
	rules.pick_up(_soldier, rules.get_entities().back())
	assert_eq([arms.get_ammo(), arms.get_reserve()], [6, 15])


func test_a_knife_in_another_slot_is_named():
	var knife = Guns.weapon("knife", {"slot": 3, "trigger": NetWeapon.TRIGGER_NONE})
	_start(Guns.game([Guns.weapon("shotgun", {"slot": 0}), knife], [Handling.new()]))
	print('expect-error: the slot of "knife" is not in hand')
	assert_eq(_tap("melee"), [])
	_ann.driver.weapon_slot = 3
	assert_eq(_tap("melee"), [&"knife"])


func test_a_surface_in_the_wrong_case_is_named():
	var gun = Guns.weapon("gun", {"penetration_by_surface": {"Wood": 1, "steel": 1, "glass": 1}})
	print('expect-error: has "Wood", which matches nothing in the level "yard"; write "wood"')
	assert_not_null(Duel.virtual_match(self, Guns.game([gun])).rules)


func test_a_mistake_on_every_command_is_reported_once():
	var lines = ['me.arsenal.has_fired(&"bow")', "me.arsenal.block(-1 - cmd.yaw)", 'me.call_rules(&"missing")']
	for error in ['no weapon "bow"', "must be from 0", 'no method "missing"']:
		print("expect-error: ", error)
	_start(Guns.game([Guns.weapon("gun")], [Kit.ability(lines)]))
	_ann.driver.yaw = 0.25
	assert_eq(_tap(), [&"gun"])


func test_a_weapons_script_launches_and_calls_the_rules_once_for_each_shot():
	var source = [
		"extends NetWeapon",
		"func _fire(me: NetCharacter, shot: NetFiring) -> void:",
		"\tshot.fire_ray(shot.origin, shot.origin + shot.direction * 20)",
		'\tme.launch_projectile(&"shell", shot.origin, shot.direction)',
		'\tme.call_rules(&"hear", ["weapon"])',
	]
	var gun = Guns.weapon("gun", {"magazine": 5}, Kit.script("\n".join(source)))
	var telling = Kit.ability(['if me.arsenal.has_fired(): me.call_rules(&"hear", [me.arsenal.get_ammo()])'])
	_start(_with_shell(Guns.game([gun], [telling])))
	var heard = [_ann.shot_fired, _ann.shot_cancelled, _ann.projectile_hit].map(Duel.record)
	assert_eq(_tap() + _tap(), [&"gun", &"shell", &"gun", &"shell"])
	assert_eq(_game.rules.heard, [[_soldier, "weapon"], [_soldier, 4], [_soldier, "weapon"], [_soldier, 3]])
	assert_eq(heard.map(func(each): return each.size()), [4, 0, 2])
	assert_eq(_ann.get_client_stats().corrections, 0)


func test_recoil_keeps_shots_on_the_crosshair_of_a_third_person_camera():
	var described = Guns.game([Guns.weapon("gun", {"recoil": [Vector2(0.03, 0.05)], "recovery_delay": 5.0})])
	described.entity_types[0].movement.camera_offset = Vector3(1, 0.5, 3)
	_start(described)
	var camera = add_child_autofree(Camera3D.new())
	_ann.driver.camera = camera
	_game.run(0.2)
	for shot in 3:
		var crosshair = camera.global_transform
		assert_almost_eq(crosshair.basis.get_euler().x, 0.05 * shot, 0.002)
		_tap()
		var seen = crosshair.affine_inverse() * _game.rules.hits[0].position
		assert_lt(Vector2(seen.x, seen.y).length(), 0.02)
	assert_eq(_ann.get_client_stats().corrections, 0)
