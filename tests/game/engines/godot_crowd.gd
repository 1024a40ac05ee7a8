# Boxes in 3D on two layers, which arrive after some empty frames. One lies in a world of its own.
extends "res://godot_game.gd"


func build():
	var recorder = get_node("/root/Recorder")
	recorder.wrapped_world = AABB(Vector3(-500.5, 0, -500), Vector3(1000, 20, 1000))
	recorder.wrapped_axes = "xz"


func change():
	for k in 60:
		var shape = make("BoxShape3D", {"size": Vector3(between(2, 9), between(2, 9), between(2, 9))})
		var position = Vector3(between(0, 20), between(0, 20), between(0, 20))
		if k < 30:
			add_probe(shape, position, 1 + k % 3)
		else:
			var properties = {"position": position, "collision_layer": 1 + k % 2, "collision_mask": 0}
			properties["rotation"] = Vector3(0, PI / 2 * (k % 4), 0)
			add("CharacterBody3D", shape, properties)
	var viewport = make("SubViewport" if four else "Viewport")
	viewport.set("own_world_3d" if four else "own_world", true)
	add_child(viewport)
	var everywhere = make("BoxShape3D", {"size": Vector3(99, 99, 99)})
	add("CharacterBody3D", everywhere, {"collision_mask": 0}, viewport)
