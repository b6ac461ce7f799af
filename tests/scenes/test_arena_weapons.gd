extends GutTest
## The weapons of the demo's team mode.

const ArenaMatch = preload("arena/arena_match.gd")
## On either side of one of the foundry's low wooden walls.
const BEFORE_WOOD = Vector3(-13.5, 0.05, 12)
const BEHIND_WOOD = Vector3(-17.2, 0.05, 12)

var arena
var shooter
var target


func before_each():
	arena = add_child_autofree(ArenaMatch.new())


func _duel():
	var players = arena.flag_match([CtfTeams.RED, CtfTeams.BLUE])
	shooter = players[0]
	target = players[1]
	arena.put(shooter, ArenaMatch.NEAR, PI)
	arena.put(target, ArenaMatch.FAR)


func _fire(slot, at):
	shooter.driver.weapon_slot = slot
	arena.run(1.0)
	shooter.driver.look_toward(at)
	arena.tap(shooter, "fire")


func test_a_shotgun_hurts_by_the_pellets_that_its_shooter_saw_hit():
	_duel()
	var pellets = []
	shooter.shot_fired.connect(func(shot): pellets.append([shot.target_id != 0, shot.hitbox == "head"]))
	var screen = arena.open_screen(shooter)
	_fire(2, ArenaMatch.FAR + Vector3.UP)
	assert_eq(pellets.size(), 9)
	assert_between(pellets.count([true, false]), 1, 8)
	assert_eq(target.local_view.health, 100 - 10 * pellets.count([true, false]) - 15 * pellets.count([true, true]))
	await wait_process_frames(2)
	assert_eq([screen.get_node("%Weapon").text, screen.get_node("%Ammo").text], ["SHOTGUN  +18", "5"])
	assert_eq(target.get_view(shooter.local_player_id).model.muzzle.get_child(0).name, &"Shotgun")


func test_a_sniper_rifle_goes_through_wood_that_stops_a_rifle_but_not_through_steel():
	_duel()
	arena.soldier(shooter).arsenal.give("sniper")
	arena.put(shooter, BEFORE_WOOD)
	arena.put(target, BEHIND_WOOD)
	_fire(0, BEHIND_WOOD + Vector3.UP * 0.9)
	assert_eq(target.local_view.health, 100)
	_fire(3, BEHIND_WOOD + Vector3.UP * 0.9)
	assert_between(target.local_view.health, 38, 42)
	var health = target.local_view.health
	arena.put(shooter, Vector3(-16, 0.05, -12))
	arena.put(target, Vector3(-16, 0.05, -16.5))
	_fire(3, target.local_view.position + ArenaMatch.CHEST)
	assert_eq([target.local_view.health, shooter.local_view.arsenal.get_ammo()], [health, 2])


func test_a_sticky_bomb_waits_until_it_is_set_off_from_afar():
	_duel()
	var blasts = []
	target.projectile_hit.connect(func(shot): blasts.append(shot.weapon))
	shooter.driver.look_toward(ArenaMatch.FAR + Vector3.UP * 3.0)
	arena.tap(shooter, "alt_fire", 4.0)
	assert_eq(arena.rules.get_projectiles()[0].stuck_to, arena.soldier(target))
	arena.put(shooter, Vector3(15, 0.05, -7))
	assert_eq([blasts, target.local_view.health, shooter.local_view.grenades], [[], 100, 1])
	arena.tap(shooter, "detonate")
	assert_eq([blasts, target.local_view.alive, arena.me(shooter).kills], [[&"sticky"], false, 1])


func test_a_gun_is_dropped_on_death_with_its_rounds_and_picked_up_once():
	_duel()
	var rival = arena.add_player()
	var arms = arena.soldier(target).arsenal
	arms.give("sniper")
	arms.set_ammo("sniper", 1)
	arms.set_reserve("sniper", 5)
	arena.tap(target, "alt_fire")
	shooter.driver.look_toward(ArenaMatch.FAR + ArenaMatch.CHEST)
	arena.hold(shooter, "fire", 1.0)
	arena.run(0.3)
	assert_eq(arena.views_of(shooter, "dropped").map(func(view): return view.weapon), ["shotgun", "sniper"])
	assert_eq(arena.rules.get_projectiles(), [], "its bombs go with it")
	arena.soldier(rival).teleport(Transform3D(Basis(), ArenaMatch.FAR))
	arena.put(shooter, ArenaMatch.FAR)
	arms = shooter.local_view.arsenal
	assert_eq([arms.get_ammo("sniper"), arms.get_reserve("sniper"), arms.get_reserve("shotgun")], [4, 2, 42])
	assert_false(rival.local_view.arsenal.has("sniper"))
	assert_eq(arena.views_of(shooter, "dropped"), [])
	arena.run(ArenaCombat.RESPAWN_SECONDS)
	assert_eq([target.local_view.arsenal.has("shotgun"), target.local_view.arsenal.has("sniper")], [true, false])


func test_bots_use_every_new_weapon():
	arena.rules_settings = {"mode": "ctf", "bots": 11}
	var player = arena.add_player()
	arena.me(player).is_ready = true
	arena.run_until(func(): return not arena.rules.match_fields.is_lobby, 10.0)
	var used = {}
	player.shot_fired.connect(func(shot): used[shot.weapon] = true)
	player.projectile_hit.connect(func(shot): used[shot.weapon + " blast"] = true)
	assert_true(arena.run_until(func(): return used.has_all([&"shotgun", &"sniper", "sticky blast"]), 90.0), str(used))


func test_a_deathmatch_has_none_of_them():
	var player = arena.add_player()
	arena.run(0.3)
	assert_eq(Array(player.local_view.arsenal.get_weapons()), [&"rifle", &"rocket", &"grenade"])
