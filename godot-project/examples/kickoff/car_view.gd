extends NetView3D

const PAINTS: Array[Material] = [preload("blue.tres"), preload("orange.tres")]


func _process(_delta: float) -> void:
	for panel: MeshInstance3D in $Car/Paint.get_children():
		panel.material_override = PAINTS[self.place % 2]
	$Car/Flame.visible = self.is_boosting
	$Name.text = player.name if player and entity_id != session.driver.steered_id else ""
