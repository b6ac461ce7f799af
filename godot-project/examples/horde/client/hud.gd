extends Control
## Shows the wave, the knight's health and coins, and how the others are doing.

const KNIGHT_ROW: PackedScene = preload("knight_row.tscn")

@export var session: NetSession


func _ready() -> void:
	session.view_spawned.connect(_on_view_spawned)
	session.match_fields.field_changed.connect(_on_match_field_changed)


func _process(_delta: float) -> void:
	var knight: HordeTypes.KnightView3D = session.local_view
	if knight == null:
		return
	var siege: HordeTypes.MatchFields = session.match_fields
	var seconds: int = ceili(session.round_seconds_left)
	%Health.value = knight.health
	%Coins.text = str((knight.player as HordeTypes.PlayerFields).coins)
	%Crosshair.visible = session.driver.steered_id != knight.entity_id
	%Notice.text = ""
	match siege.phase:
		HordeRules.Phase.REST:
			%Wave.text = "WAVE %d" % (siege.wave + 1)
			%Status.text = "The gate opens in %d" % seconds
		HordeRules.Phase.FIGHT:
			%Wave.text = "WAVE %d" % siege.wave
			%Status.text = "%d foes left" % siege.foes_left
			if knight.health == 0:
				%Notice.text = "You are down until a friend stands by you"
		HordeRules.Phase.LOST:
			%Wave.text = "OVERRUN IN WAVE %d" % siege.wave
			%Status.text = "A new siege begins in %d" % seconds
	%Keys.visible = siege.wave == 0
	var kb_in: float = session.transport.get_traffic().get("bytes_received_per_s", 0) / 1000.0
	%Link.text = "%d ms   %d kB/s" % [session.clock.round_trip_ms, kb_in]


func _on_view_spawned(view: NetView3D) -> void:
	if view is HordeTypes.KnightView3D:
		var row: Control = KNIGHT_ROW.instantiate()
		row.knight = view
		view.tree_exiting.connect(row.free)
		%Knights.add_child(row)


func _on_match_field_changed(field: StringName, value: Variant) -> void:
	if field != &"phase":
		return
	create_tween().tween_property(%Wave, "theme_override_font_sizes/font_size", 34, 0.5).from(60)
	if value == HordeRules.Phase.FIGHT:
		get_tree().call_group(&"effects", &"play", "Horn", Vector3.ZERO)
