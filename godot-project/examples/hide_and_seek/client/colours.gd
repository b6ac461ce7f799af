extends HBoxContainer
## The player's choice of colour: a swatch in the lobby, or Q in a match. The field is owner-written, so the rules have
## no code for it.

const COLOURS: Array[Color] = [
	Color("ff6b57"), Color("ffc93c"), Color("3fb8f0"), Color("b47cf5"), Color("ff9ad0"), Color("3c8a46")
]
const SWATCH_SIZE: Vector2 = Vector2(44.0, 36.0)

var _chosen: int = randi() % COLOURS.size()

@onready var _session: NetSession = owner.session


func _ready() -> void:
	var group: ButtonGroup = ButtonGroup.new()
	for index: int in COLOURS.size():
		add_child(_make_swatch(index, group))
	_session.view_spawned.connect(_on_view_spawned)


func _unhandled_key_input(event: InputEvent) -> void:
	if event.is_pressed() and not event.is_echo() and event.physical_keycode == KEY_Q:
		get_child((_chosen + 1) % COLOURS.size()).button_pressed = true


func _make_swatch(index: int, group: ButtonGroup) -> Button:
	var swatch: Button = Button.new()
	swatch.custom_minimum_size = SWATCH_SIZE
	swatch.toggle_mode = true
	swatch.button_group = group
	swatch.button_pressed = index == _chosen
	swatch.toggled.connect(_choose.bind(index))
	for look: StringName in [&"normal", &"hover", &"pressed"]:
		var box: StyleBoxFlat = StyleBoxFlat.new()
		box.bg_color = COLOURS[index]
		box.border_color = Color.WHITE
		box.set_border_width_all(4 if look == &"pressed" else 0)
		swatch.add_theme_stylebox_override(look, box)
	return swatch


func _choose(is_on: bool, index: int) -> void:
	if is_on:
		_chosen = index
		_paint()


func _on_view_spawned(view: NetView3D) -> void:
	if view == _session.local_view:
		_paint()


func _paint() -> void:
	if _session.local_view != null:
		_session.local_view.colour = COLOURS[_chosen]
