extends Control
## The menu inside a match: colour, settings, leave and quit. The match goes on behind it.

const SWATCH_SIZE: Vector2 = Vector2(34.0, 34.0)

var _chosen_color: Color = Color.TRANSPARENT

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session


func _ready() -> void:
	for color: Color in ArenaPalette.COLORS:
		%Colors.add_child(_swatch(color))
	%Settings.pressed.connect(%SettingsScreen.open.bind(_screen.settings))
	%Settings.pressed.connect($Panel.hide)
	%SettingsScreen.closed.connect($Panel.show)
	%SettingsScreen.closed.connect(_refresh)
	%Resume.pressed.connect(hide)
	%Leave.pressed.connect(_session.leave)
	%Quit.pressed.connect(_screen.request_quit)
	# A new level brings a new soldier, in a colour of the server's choosing.
	_screen.subject_changed.connect(_paint_soldier)
	visibility_changed.connect(_refresh)


func _swatch(color: Color) -> Button:
	var button: Button = Button.new()
	button.custom_minimum_size = SWATCH_SIZE
	button.size_flags_horizontal = Control.SIZE_EXPAND_FILL
	button.theme_type_variation = &"Swatch"
	button.self_modulate = color
	button.pressed.connect(_choose.bind(color))
	return button


func _choose(color: Color) -> void:
	_chosen_color = color
	_paint_soldier()


## The colour is an owner-written field, so setting it on the player's own view is all that it takes.
func _paint_soldier() -> void:
	if _chosen_color != Color.TRANSPARENT and _session.local_view != null:
		_session.local_view.color = _chosen_color


func _refresh() -> void:
	%ColorCaption.visible = not _session.match_fields.has_teams
	%Colors.visible = %ColorCaption.visible
	if visible:
		%Resume.grab_focus()
