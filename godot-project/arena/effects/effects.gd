extends Node3D
## Shows and sounds what happens in the world: shots, impacts, explosions, dashes, pickups and deaths.

const TRACER: PackedScene = preload("tracer.tscn")
const MUZZLE_FLASH: PackedScene = preload("muzzle_flash.tscn")
const IMPACT: PackedScene = preload("impact.tscn")
const EXPLOSION: PackedScene = preload("explosion.tscn")
const SHATTER: PackedScene = preload("shatter.tscn")
const SWIRL: PackedScene = preload("swirl.tscn")
const SPARK_COLOR: Color = Color(1.0, 0.8, 0.4)
const SPLINTER_COLOR: Color = Color(0.75, 0.4, 0.15)
const CHEST: Vector3 = Vector3(0.0, 1.1, 0.0)
## A crowded fight drops effects rather than frames.
const MAX_EFFECTS: int = 160

@onready var _eyes: ArenaEyes = owner
@onready var _session: NetSession = _eyes.session
@onready var _sounds: ArenaSounds = %Sounds


func _ready() -> void:
	_session.shot_fired.connect(_on_shot_fired)
	_session.projectile_hit.connect(_on_projectile_hit)
	_session.view_spawned.connect(_watch)
	_session.view_despawned.connect(_on_view_despawned)
	for view: NetView3D in _session.get_views():
		_watch(view)
	_session.level_loaded.connect(_watch_level)
	if _session.level != null:
		_watch_level(_session.level)


func _watch_level(level: NetLevel) -> void:
	for trigger: NetTrigger in level.find_children("*", "NetTrigger"):
		if trigger.action in [NetTrigger.ACTION_LAUNCH, NetTrigger.ACTION_TELEPORT]:
			trigger.entered.connect(_on_pad_entered.bind(trigger))


func _on_pad_entered(view: NetView3D, pad: NetTrigger) -> void:
	_burst(SWIRL, pad.global_position, ArenaPalette.of(view))
	_sounds.play_at(&"pad", view.position + CHEST)


func _watch(view: NetView3D) -> void:
	view.effect.connect(_on_effect.bind(view))
	view.alive_changed.connect(_on_alive_changed.bind(view))


func _on_shot_fired(shot: NetShot) -> void:
	var muzzle: Vector3 = shot.origin
	var shooter: SoldierView = _session.get_view(shot.shooter_id) as SoldierView
	if _eyes.is_subject(shot.shooter_id):
		muzzle = %HeldWeapon.muzzle_position()
	elif shooter != null:
		muzzle = shooter.model.muzzle.global_position
		if shot.is_first:
			_burst(MUZZLE_FLASH, muzzle, SPARK_COLOR)
	if shot.is_first:
		_sounds.play_at(shot.weapon, muzzle)
	if shot.is_projectile:
		return
	if get_child_count() < MAX_EFFECTS:
		var tracer: ArenaTracer = TRACER.instantiate()
		add_child(tracer)
		tracer.fly(muzzle, shot.position)
	if shot.normal != Vector3.ZERO and not _eyes.is_subject(shot.target_id):
		var color: Color = SPLINTER_COLOR if shot.surface == &"wood" else SPARK_COLOR
		var target: NetView3D = _session.get_view(shot.target_id)
		if target != null and target.player != null:
			color = _eyes.color_of(shot.target_id)
		_burst(IMPACT, shot.position + shot.normal * 0.05, color)


func _on_projectile_hit(shot: NetShot) -> void:
	_burst(EXPLOSION, shot.position + shot.normal * 0.3, Color.WHITE)
	_sounds.play_at(&"explosion", shot.position)


func _on_effect(effect: StringName, at: Vector3, view: NetView3D) -> void:
	_burst(SWIRL, at, ArenaPalette.of(view))
	_sounds.play_at(effect, at + CHEST)


func _on_alive_changed(is_alive: bool, view: NetView3D) -> void:
	if view != _eyes.subject:
		_burst(
			SWIRL if is_alive else SHATTER,
			view.global_position + (Vector3.ZERO if is_alive else CHEST),
			ArenaPalette.of(view)
		)


func _on_view_despawned(view: NetView3D) -> void:
	if view is ArenaTypes.BarrierView3D and _session.state == NetSession.STATE_PLAYING:
		_burst(SHATTER, view.position + CHEST, ArenaPalette.of(view))


func _burst(scene: PackedScene, at: Vector3, color: Color) -> void:
	if get_child_count() >= MAX_EFFECTS:
		return
	var burst: CPUParticles3D = scene.instantiate()
	burst.position = at
	burst.color = color
	add_child(burst)
