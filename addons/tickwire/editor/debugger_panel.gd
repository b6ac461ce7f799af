@tool
extends VBoxContainer
## The debugger's Tickwire tab: one running game's net graph, its bandwidth by field, and its simulated link.

## The user has set the lag, jitter and loss of a match's player.
signal link_changed(match_id: StringName, link: Array)

const _GRAPH: GDScript = preload("debugger_graph.gd")
const _BANDWIDTH: GDScript = preload("debugger_bandwidth.gd")
const _IDLE: String = "Run the game, and host or join a match."

## The matches that are running, in the order of the menu. A game may have several sessions.
var _match_ids: Array[StringName] = []
var _shown: StringName
var _is_link_known: bool = false

var _menu: OptionButton = OptionButton.new()
var _status: Label = Label.new()
var _link: Array[SpinBox] = []
var _graph: Control = _GRAPH.new()
var _bandwidth: Control = _BANDWIDTH.new()


func _init() -> void:
	name = "Tickwire"
	var bar: HBoxContainer = HBoxContainer.new()
	add_child(bar)
	bar.add_child(_menu)
	_menu.item_selected.connect(func(index: int) -> void: _show_match(_match_ids[index]))
	_status.size_flags_horizontal = SIZE_EXPAND_FILL
	_status.text_overrun_behavior = TextServer.OVERRUN_TRIM_ELLIPSIS
	bar.add_child(_status)
	_add_link_control(bar, "Lag", "ms", 4000.0, 1.0)
	_add_link_control(bar, "Jitter", "ms", 1000.0, 1.0)
	_add_link_control(bar, "Loss", "%", 100.0, 0.1)

	var split: HSplitContainer = HSplitContainer.new()
	split.size_flags_vertical = SIZE_EXPAND_FILL
	add_child(split)
	_graph.size_flags_stretch_ratio = 1.8
	for half: Control in [_graph, _bandwidth]:
		half.size_flags_horizontal = SIZE_EXPAND_FILL
		split.add_child(half)
	clear()


## Forgets the last run.
func clear() -> void:
	end_all()
	_show_match(&"")
	_status.text = _IDLE


## Takes one of the ten samples a second that each match sends.
func add_sample(match_id: StringName, sample: Dictionary) -> void:
	if match_id not in _match_ids:
		_match_ids.append(match_id)
		_menu.add_item("%s (%s)" % [sample.title, _role(sample)])
		_menu.visible = _match_ids.size() > 1
	if _shown.is_empty():
		_show_match(match_id)
	if match_id != _shown:
		return
	_status.text = _role(sample).capitalize()
	if sample.has("server"):
		_status.text += ". Players: %d. Entities: %d." % [sample.server.players, sample.server.entities]
	# Later samples would undo an edit that is still on its way.
	if not _is_link_known:
		_is_link_known = true
		for index: int in _link.size():
			_link[index].set_value_no_signal(sample.link[index])
			_link[index].editable = sample.has("client")
	_graph.add_sample(sample)
	_bandwidth.visible = sample.has("client")
	if sample.has("bits"):
		_bandwidth.add_totals(sample.bits, sample.client.seconds)


## Takes a match off the menu. Its last figures stay until there are others to show.
func end_match(match_id: StringName) -> void:
	var index: int = _match_ids.find(match_id)
	if index >= 0:
		_match_ids.remove_at(index)
		_menu.remove_item(index)
	_menu.visible = _match_ids.size() > 1
	_menu.select(_match_ids.find(_shown))
	if match_id == _shown:
		_shown = &""
		_status.text = "The match has ended."
		for control: SpinBox in _link:
			control.editable = false


## As [method end_match], for a game that has stopped.
func end_all() -> void:
	for match_id: StringName in _match_ids.duplicate():
		end_match(match_id)
	_menu.hide()


func _show_match(match_id: StringName) -> void:
	_shown = match_id
	_is_link_known = false
	_menu.select(_match_ids.find(match_id))
	_graph.clear()
	_bandwidth.forget()


func _role(sample: Dictionary) -> String:
	if not sample.has("server"):
		return "client"
	return "host" if sample.has("client") else "dedicated server"


func _add_link_control(bar: HBoxContainer, title: String, unit: String, most: float, step: float) -> void:
	var label: Label = Label.new()
	label.text = title
	bar.add_child(label)
	var control: SpinBox = SpinBox.new()
	control.name = title
	control.suffix = unit
	control.max_value = most
	control.step = step
	control.custom_arrow_step = step * 10.0
	control.editable = false
	control.select_all_on_focus = true
	control.tooltip_text = "Simulated for this game's player, now. To start with it, see Project Settings > Tickwire."
	control.value_changed.connect(_send_link.unbind(1))
	bar.add_child(control)
	_link.append(control)


func _send_link() -> void:
	if not _shown.is_empty():
		var link: Array = [_link[0].value, _link[1].value, _link[2].value]
		link_changed.emit(_shown, link)
