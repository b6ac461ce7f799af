@tool
extends Tree
## What a client's snapshots spend on each entity type and each field, the dearest first.

const _TITLES: Array[String] = ["Type and field", "B/s", "Share"]

var _last_bits: Dictionary = {}
var _last_seconds: float = 0.0


func _init() -> void:
	columns = _TITLES.size()
	column_titles_visible = true
	hide_root = true
	select_mode = SELECT_ROW
	auto_translate_mode = AUTO_TRANSLATE_MODE_DISABLED
	custom_minimum_size.x = 240.0 * EditorInterface.get_editor_scale()
	for column: int in columns:
		set_column_title(column, _TITLES[column])
		set_column_title_alignment(column, HORIZONTAL_ALIGNMENT_RIGHT if column > 0 else HORIZONTAL_ALIGNMENT_LEFT)
		set_column_expand(column, column == 0)
		set_column_custom_minimum_width(column, roundi(64 * EditorInterface.get_editor_scale()))


## Empties the table.
func forget() -> void:
	clear()
	create_item()
	_last_bits = {}


## Shows how the totals of bits, by type and then by field, have grown since the last call.
func add_totals(bits: Dictionary, seconds: float) -> void:
	if not _last_bits.is_empty() and seconds > _last_seconds:
		var by_field: Dictionary[String, Dictionary] = {}
		var by_type: Dictionary[String, float] = {}
		var total: float = 0.0
		for type: String in bits:
			by_field[type] = _rates(bits[type], _last_bits.get(type, {}), seconds - _last_seconds)
			by_type[type] = by_field[type].values().reduce(
				func(sum: float, rate: float) -> float: return sum + rate, 0.0
			)
			total += by_type[type]
		_fill(get_root(), by_type, total)
		for row: TreeItem in get_root().get_children():
			_fill(row, by_field.get(row.get_text(0), {}), total)
	_last_bits = bits
	_last_seconds = seconds


func _rates(bits: Dictionary, earlier: Dictionary, seconds: float) -> Dictionary:
	var rates: Dictionary = {}
	for field: String in bits:
		# The totals start again with each level.
		rates[field] = maxi(bits[field] - earlier.get(field, 0), 0) / 8.0 / seconds
	return rates


# Rows are kept and moved, so that what the user has folded or selected stays so.
func _fill(parent: TreeItem, rates: Dictionary, total: float) -> void:
	var rows: Dictionary[String, TreeItem] = {}
	for row: TreeItem in parent.get_children():
		rows[row.get_text(0)] = row
	var titles: Array = rates.keys()
	titles.sort_custom(func(a: String, b: String) -> bool: return [rates[b], a] < [rates[a], b])
	for index: int in titles.size():
		var title: String = titles[index]
		var row: TreeItem = rows[title] if rows.has(title) else parent.create_child()
		if row.get_index() != index:
			row.move_before(parent.get_child(index))
		row.set_text(0, title)
		row.set_text(1, "%.0f" % rates[title])
		row.set_text(2, "%.0f %%" % (100.0 * rates[title] / total if total > 0.0 else 0.0))
		row.set_text_alignment(1, HORIZONTAL_ALIGNMENT_RIGHT)
		row.set_text_alignment(2, HORIZONTAL_ALIGNMENT_RIGHT)
