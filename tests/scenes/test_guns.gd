extends GutTest
## The settings of guns, the inventory and scripts on weapons, as a game's scripts use them.

const Duel = preload("fixtures/duel/duel.gd")
const Guns = preload("fixtures/guns/range.gd")
const Handling = preload("fixtures/guns/gun_handling.gd")
const Knife = preload("fixtures/guns/knife.gd")
const Odd = preload("fixtures/guns/odd_weapon.gd")
const Ricochet = preload("res://addons/tickwire/editor/templates/NetWeapon/weapon.gd")
const SHOTGUN = {"pellets": 8, "spread": 0.06, "magazine": 6, "recoil": [Vector2(0.01, 0.04)]}

var _game
var _ann
var _bob


## Ann stands at the origin, and Bob 10 m ahead of her, behind the fence.
func _start(described, properties = {"lag_ms": 150}):
	_game = Duel.virtual_match(self, described, properties)
	_ann = _game.add_player()
	_bob = _game.add_player()
	_game.run(0.5)


func _soldier(session):
	return _game.rules.get_entity(session.local_player_id)


func _tap(action, seconds = 0.5):
	_game.rules.hits.clear()
	Duel.tap(_ann, action)
	_game.run(seconds)
	return _game.rules.hits


func _all(heard, property):
	return heard.map(func(each): return (each[0] if each is Array else each).get(property))


func test_each_pellet_reaches_the_shooter_the_rules_and_a_watcher_and_recoil_turns_the_camera():
	_start(Guns.game([Guns.weapon("shotgun", SHOTGUN)]))
	var heard = [_ann.shot_fired, _ann.shot_confirmed, _bob.shot_fired].map(Duel.record)
	var hits = _tap("fire", 0.05)
	assert_eq([heard[0].size(), hits.size(), _ann.local_view.arsenal.get_ammo()], [8, 0, 5])
	var turned = _ann.driver.eye_transform.basis.get_euler()
	assert_almost_eq(Vector2(-turned.y, turned.x), Vector2(0.01, 0.04), Vector2.ONE * 0.001)
	assert_almost_eq(_ann.local_view.arsenal.recoil, Vector2(0.01, 0.04), Vector2.ONE * 0.001)
	_game.run(0.6)
	assert_eq(_all(heard[0], "position"), _all(hits, "position"))
	for shots in heard + [hits]:
		assert_eq(_all(shots, "pellet"), range(8))
	assert_eq(_all(heard[2], "is_first").count(true), 1)
	assert_eq(_ann.driver.eye_transform.basis, Basis.IDENTITY)


func test_a_sniper_rifle_goes_through_wood_and_a_soldier_but_not_steel():
	var through = {"penetration_by_surface": {"wood": 0.8, "soldier": 4}, "charge_seconds": 1.0}
	_start(Guns.game([Guns.weapon("sniper", through)]))
	var confirmed = Duel.record(_ann.shot_confirmed)
	_ann.driver.look_toward(Vector3(0, 1, -10))
	_ann.driver.set_button("fire", true)
	_game.run(0.5)
	assert_almost_eq(_ann.local_view.arsenal.get_charge(), 0.5, 0.05)
	_ann.driver.set_button("fire", false)
	_game.run(0.5)
	var hits = _game.rules.hits
	assert_eq(_all(hits, "surface"), [&"wood", &"", &"steel"])
	assert_eq([hits[1].target, _all(hits, "pierced")], [_soldier(_bob), [0, 1, 2]])
	assert_almost_eq(hits[1].strength, 0.75, 0.01)
	assert_almost_eq(hits[1].charge, 0.5, 0.05)
	assert_eq(_all(confirmed, "strength"), _all(hits, "strength"))


func test_a_dropped_weapon_keeps_its_rounds_and_views_hear_of_it():
	var bought = {"slot": 1, "carried_at_spawn": false, "magazine": 5}
	var pistol = Guns.weapon("pistol", {"slot": 0})
	_start(Guns.game([pistol, Guns.weapon("shotgun", bought), Guns.weapon("sniper", bought)]))
	var own = _ann.local_view.arsenal
	var seen = _bob.get_view(_ann.local_player_id).arsenal
	var changes = [own.changed, seen.changed].map(Duel.record)
	_soldier(_ann).arsenal.give(&"shotgun")
	_soldier(_bob).arsenal.give(&"sniper")
	_game.run(0.5)
	assert_eq([own.get_weapons(), seen.get_weapons()], [[&"pistol", &"shotgun"], [&"pistol"]])
	assert_true(own.select(&"shotgun"))
	assert_eq(_all(_tap("fire"), "weapon"), [&"shotgun"])
	assert_eq([seen.in_hand, changes[0].size(), changes[1].size()], [&"shotgun", 2, 1])

	_game.rules.drop(_soldier(_ann), &"shotgun")
	_game.rules.pick_up(_soldier(_bob), _game.rules.get_entities().back())
	_game.run(0.5)
	assert_eq([own.in_hand, own.has(&"shotgun"), _ann.driver.weapon_slot], [&"pistol", false, 0])
	assert_eq([_bob.local_view.arsenal.in_hand, _bob.local_view.arsenal.get_ammo()], [&"shotgun", 4])
	assert_eq(_game.rules.get_entities().back().weapon, "sniper")


func test_an_ability_fires_blocks_steadies_and_hears_with_no_correction():
	var knife = Guns.weapon("knife", {"trigger": NetWeapon.TRIGGER_NONE, "interval": 1.0}, Knife)
	_start(Guns.game([Guns.weapon("shotgun", SHOTGUN), knife], [Handling.new()]))
	_soldier(_bob).teleport(Transform3D(Basis(), Vector3(0.5, 0, -1.2)))
	_game.run(0.5)
	var corrections = _ann.get_client_stats().corrections
	assert_eq(_all(_tap("melee"), "target"), [_soldier(_bob)])
	assert_eq(_tap("melee"), [])
	_ann.driver.set_button("aim", true)
	_ann.driver.set_button("sprint", true)
	_game.run(0.1)
	assert_almost_eq(_ann.local_view.arsenal.get_spread(), 0.015, 0.0001)
	assert_eq(_tap("fire"), [])
	_ann.driver.set_button("sprint", false)
	_game.run(0.3)
	assert_eq(_tap("fire").size(), 8)
	assert_gt(_soldier(_ann).position.z, 0.05)
	assert_eq(_ann.get_client_stats().corrections, corrections)


func test_the_templates_ricochet_hits_a_running_target_where_it_was_drawn():
	_start(Guns.game([Guns.weapon("bouncer", {}, Ricochet)]))
	_soldier(_bob).teleport(Transform3D(Basis(), Vector3(1, 0, 2)))
	_game.run(0.5)
	_bob.driver.direction = Vector2.RIGHT
	_game.run(0.6)
	var heard = [_ann.shot_fired, _ann.shot_confirmed, _ann.hitboxes_checked].map(Duel.record)
	_ann.check_hitboxes = true
	_game.run(0.2)
	var chest = _ann.get_view(_bob.local_player_id).position + Vector3.UP
	_ann.driver.look_toward(Vector3(chest.x, chest.y, -9.8 - chest.z))
	assert_eq(_all(_tap("fire"), "target"), [null, _soldier(_bob)])
	for shots in heard.slice(0, 2):
		assert_eq(_all(shots, "target_id"), [0, _bob.local_player_id])
	assert_eq(heard[2].size(), 1)
	assert_eq(heard[2][0][1], heard[2][0][2])


func test_a_script_launches_by_its_charge():
	var bow = {"charge_seconds": 0.5, "projectile": NetProjectile.new()}
	_start(Guns.game([Guns.weapon("bow", bow, Odd)]))
	_ann.driver.set_button("fire", true)
	_game.run(0.25)
	_ann.driver.set_button("fire", false)
	_game.run(1.0)
	assert_eq(_all(_game.rules.hits, "surface"), [&"wood"])
	assert_almost_eq(_game.rules.hits[0].charge, 0.5, 0.05)


func test_a_turret_fires_a_scripted_weapon_from_the_rules():
	var described = Guns.game([])
	described.entity_types[0].collision_layer = 2
	described.entity_types[1].weapons.assign([Guns.weapon("lightning", {"interval": 1.0}, Odd)])
	_start(described)
	var seen = Duel.record(_bob.shot_fired)
	var turret = _game.rules.spawn(&"crate", Transform3D(Basis(), Vector3(5, 1, -2)))
	_game.run(0.3)
	assert_eq([turret.arsenal.fire(), turret.arsenal.fire()], [true, false])
	_game.run(1.1)
	assert_eq(_all(_game.rules.hits, "target"), [_soldier(_ann), _soldier(_bob)])
	assert_eq(_all(seen, "shooter_id"), [turret.entity_id, turret.entity_id])
	assert_true(turret.arsenal.can_fire())


func test_a_script_that_cannot_be_predicted_or_goes_past_the_limits_is_told():
	var described = Guns.game([Guns.weapon("fickle", {}, Odd), Guns.weapon("greedy", {}, Odd)])
	_game = Duel.virtual_match(self, described)
	var bot = _game.rules.add_bot("Bot", NetRules.BOT_IDLE)
	_game.run(0.1)
	var arsenal = _game.rules.get_entity(bot.id).arsenal
	print('expect-error: left "rays and launches" different')
	arsenal.fire(&"fickle")
	_game.run(0.1)
	for error in ["a shot may have 32 rays", "is not finite", "has no `projectile`"]:
		print("expect-error: ", error)
	arsenal.fire(&"greedy")
	_game.run(0.1)
	assert_eq(_game.rules.hits.size(), 33)


func test_mistaken_calls_are_refused_by_name():
	_start(Guns.game([Guns.weapon("pistol")]))
	var arsenal = _soldier(_ann).arsenal
	for error in ['no weapon "pistil"', "a view cannot change", "is not finite", "must be from 0", "despawned"]:
		print("expect-error: ", error)
	arsenal.give(&"pistil")
	_ann.local_view.arsenal.take(&"pistol")
	assert_false(arsenal.fire(&"pistol", Vector3(NAN, 0, 0)))
	arsenal.block(NAN)
	assert_eq(_tap("fire").size(), 1)
	_soldier(_ann).despawn()
	assert_false(arsenal.fire())


func test_bad_settings_are_named():
	var careless = GDScript.new()
	careless.source_code = "extends NetWeapon\nfunc _fire(_me, _shot):\n\tInput.is_action_pressed(&'fire')\n"
	careless.reload()
	var mistakes = {
		"`pellets` is 33": Guns.weapon("gun", {"pellets": 33}),
		"`spread`, in radians, is 5": Guns.weapon("gun", {"spread": 5.0}),
		"an angle of `recoil`": Guns.weapon("gun", {"recoil": [Vector2(NAN, 0)]}),
		'the penetration of "wood"': Guns.weapon("gun", {"penetration_by_surface": {"wood": -1}}),
		"both count its rounds": Guns.weapon("gun", {"magazine": 5, "ammo_field": "ammo"}),
		"set `reload_seconds`, or clear": Guns.weapon("gun", {"magazine": 5, "reserve": 9}),
		"has `reloads_singly`": Guns.weapon("gun", {"magazine": 5, "reloads_singly": true}),
		"with `automatic`, `interval` is 0": Guns.weapon("gun", {"automatic": true}),
		"`max_range` is 0": Guns.weapon("gun", {"max_range": 0}),
		"Input": Guns.weapon("gun", {}, careless),
	}
	for mistake in mistakes:
		var session = Duel.session(self, Guns.game([mistakes[mistake]]))
		print("expect-error: ", "The server's scripts" if mistake == "Input" else mistake)
		assert_ne(session.host_private(), OK)
		assert_string_contains(session.disconnect_reason, mistake)
