# What the test scenes share, in Godot 3 and 4. A scene defines build() and change(), and may
# define change_again().
#
# Small probes are strewn over the scene, and at the end each prints what Godot says it overlaps.
extends Node

var four = Engine.get_version_info().major >= 4
var random = RandomNumberGenerator.new()
var probes = []
var frames = 0


func _ready():
	random.seed = 1
	call("build")


func _physics_process(_delta):
	frames += 1
	if frames == 3:
		call("change")
	if frames == 4 and has_method("change_again"):
		call("change_again")
	if frames == 5:
		# An area that stays still is not told of static shapes that have changed.
		for probe in probes:
			remove_child(probe)
			add_child(probe)
	if frames == 8:
		report()
		get_tree().quit()


func report():
	for probe in probes:
		for other in probe.get_overlapping_bodies():
			print("PAIR ", probe.get_instance_id(), " ", other.get_instance_id())


func between(low, high):
	return random.randf_range(low, high)


# Makes an object by its class's name in Godot 4, or by the name that Godot 3 has for it.
func make(kind, properties = {}):
	var old_name = kind.trim_suffix("3D").replace("CharacterBody", "KinematicBody")
	var made = ClassDB.call("instantiate", kind) if four else ClassDB.call("instance", old_name)
	for key in properties:
		if not four and key == "size":
			made.extents = properties[key] / 2
		elif not four and key == "position" and kind.ends_with("3D"):
			made.translation = properties[key]
		else:
			made.set(key, properties[key])
	return made


func add(kind, shape, properties = {}, parent = self):
	var object = make(kind, properties)
	object.add_child(make("CollisionShape" + kind.substr(kind.length() - 2, 2), {"shape": shape}))
	parent.add_child(object)
	return object


func add_probe(shape, position, mask = 1):
	var kind = "Area2D" if shape is Shape2D else "Area3D"
	var properties = {"position": position, "collision_layer": 0, "collision_mask": mask}
	probes.append(add(kind, shape, properties))
