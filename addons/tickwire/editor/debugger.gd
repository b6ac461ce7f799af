@tool
extends EditorDebuggerPlugin
## Gives each running game a Tickwire tab in the debugger, and carries messages between the two.

const _PANEL: GDScript = preload("debugger_panel.gd")

var _panels: Dictionary[int, Control] = {}


func _has_capture(capture: String) -> bool:
	return capture == "tickwire"


func _capture(message: String, data: Array, session_id: int) -> bool:
	match message:
		"tickwire:sample":
			_panels[session_id].add_sample(data[0], data[1])
		"tickwire:ended":
			_panels[session_id].end_match(data[0])
		_:
			return false
	return true


func _setup_session(session_id: int) -> void:
	var session: EditorDebuggerSession = get_session(session_id)
	var panel: Control = _PANEL.new()
	panel.link_changed.connect(_send_link.bind(session_id))
	session.started.connect(panel.clear)
	session.stopped.connect(panel.end_all)
	session.add_session_tab(panel)
	_panels[session_id] = panel


func _send_link(match_id: StringName, link: Array, session_id: int) -> void:
	get_session(session_id).send_message("%s:link" % match_id, link)
