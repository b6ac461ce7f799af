extends PanelContainer
## The lobby as a player sees it: both teams, the choice of a team and a gun, and who is ready.

## The most names that a team's list has room for.
const MAX_NAMES: int = 12

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session
@onready var _lists: Dictionary[int, Label] = {CtfTeams.RED: %RedNames, CtfTeams.BLUE: %BlueNames}
@onready var _buttons: Dictionary[int, Button] = {CtfTeams.RED: %JoinRed, CtfTeams.BLUE: %JoinBlue}


func _ready() -> void:
	for team: int in _buttons:
		_buttons[team].pressed.connect(_screen.send.bind(&"choose_team", {"side": team}))
	# These two are owner-written fields of the player, so they need no message.
	%Shotgun.pressed.connect(func() -> void: _me().wants_sniper = false)
	%Sniper.pressed.connect(func() -> void: _me().wants_sniper = true)
	%Ready.toggled.connect(func(is_on: bool) -> void: _me().is_ready = is_on)


func _process(_delta: float) -> void:
	var me: ArenaTypes.PlayerFields = _me()
	var is_open: bool = me != null and _session.match_fields.is_lobby and _session.state == NetSession.STATE_PLAYING
	visible = is_open and not %PauseMenu.visible
	if not visible:
		return
	for team: int in _lists:
		var members: Array = _session.get_players().filter(func(player: NetPlayer) -> bool: return player.team == team)
		members.sort_custom(func(a: NetPlayer, b: NetPlayer) -> bool: return [a.is_bot, a.id] < [b.is_bot, b.id])
		_lists[team].text = "\n".join(members.slice(0, MAX_NAMES).map(_describe))
		_buttons[team].disabled = me.team == team
	%Shotgun.set_pressed_no_signal(not me.wants_sniper)
	%Sniper.set_pressed_no_signal(me.wants_sniper)
	%Ready.set_pressed_no_signal(me.is_ready)
	%Ready.text = "Ready. Press to wait" if me.is_ready else "I am ready"
	var seconds: int = ceili(_session.round_seconds_left)
	%Countdown.text = "Starts in %d" % seconds if seconds > 0 else "Waiting for players to be ready"
	# A gamepad can only move a focus that exists.
	if get_viewport().gui_get_focus_owner() == null:
		%Ready.grab_focus()


func _me() -> ArenaTypes.PlayerFields:
	return _session.get_player(_session.local_player_id)


func _describe(player: ArenaTypes.PlayerFields) -> String:
	var you: String = " (you)" if player == _me() else ""
	return player.name + you + ("  ·  ready" if player.is_ready else "")
