extends Node

@onready var session: NetSession = $Session


## The browser searches as soon as it is ready, so the address has to be set before that.
func _enter_tree() -> void:
	var flags: NetFlags = NetFlags.read(OS.get_cmdline_user_args(), {"bind": ""})
	$Session.bind_address = flags.values.get("bind", $Session.bind_address)


func _process(_delta: float) -> void:
	$Browser.visible = session.state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	$Hud.visible = not $Browser.visible
	var car: NetView3D = session.get_view(session.driver.steered_id)
	if car:
		%Boost.value = car.boost
		%Blue.text = str(session.match_fields.blue)
		%Orange.text = str(session.match_fields.orange)
		%Clock.text = Time.get_time_string_from_unix_time(ceili(session.round_seconds_left)).right(4)
		%Banner.text = session.match_fields.banner
	if Input.is_action_just_pressed("ui_cancel"):
		session.leave()
