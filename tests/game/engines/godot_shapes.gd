# Every kind of shape in 2D and in 3D, turned at random, and objects that must not be recorded.
#
# For each body it prints the box that Godot's own physics finds, by closing in on each side.
extends "res://godot_game.gd"

var bodies = []


func build():
	var flat = [Vector2(-2, 0), Vector2(1, -1), Vector2(3, 2)]
	var solid = [Vector3(-2, 0, 0), Vector3(1, -1, 0), Vector3(3, 2, 1), Vector3(0, 0, -2)]
	var faces = make("ConcavePolygonShape3D", {"backface_collision": true})
	faces.set_faces([solid[0], solid[1], solid[2], solid[0], solid[2], solid[3]])
	var shapes = [
		make("RectangleShape2D", {"size": Vector2(4, 2)}),
		make("CircleShape2D", {"radius": 2}),
		make("CapsuleShape2D", {"radius": 1, "height": 5}),
		make("SegmentShape2D", {"a": flat[0], "b": flat[2]}),
		make("ConvexPolygonShape2D", {"points": flat}),
		make("ConcavePolygonShape2D", {"segments": [flat[0], flat[1], flat[1], flat[2]]}),
		make("BoxShape3D", {"size": Vector3(4, 2, 1)}),
		make("SphereShape3D", {"radius": 2}),
		make("CapsuleShape3D", {"radius": 1, "height": 5}),
		make("CylinderShape3D", {"radius": 1, "height": 5}),
		make("ConvexPolygonShape3D", {"points": solid}),
		faces,
	]
	for shape in shapes:
		var at = 40 * bodies.size()
		var body
		if shape is Shape2D:
			body = add("StaticBody2D", shape, {"position": Vector2(at, 3), "rotation": between(0, 6)})
			body.get_child(0).position = Vector2(1, 2)
		else:
			var turn = Vector3(between(0, 6), between(0, 6), between(0, 6))
			body = add("StaticBody3D", shape, {"position": Vector3(at, 3, 5), "rotation": turn})
			body.get_child(0).translate(Vector3(1, 2, 0))
		bodies.append(body)
	var heights = {"map_width": 3, "map_depth": 2, "map_data": [-1, 1, 3, 0, 2, 1]}
	var ground = make("HeightMapShape3D", heights)
	bodies.append(add("StaticBody3D", ground, {"position": Vector3(-40, 0, 0)}))

	var far = {"position": Vector2(0, 900)}
	add("StaticBody2D", shapes[0], far).get_child(0).disabled = true
	var endless = make("WorldBoundaryShape2D" if four else "LineShape2D")
	add("StaticBody2D", endless, {"collision_layer": 2})
	add_child(make("GridMap"))
	add_child(make("CSGBox3D", {"use_collision": true, "collision_layer": 2}))
	if four:
		add("StaticBody2D", shapes[0], far).set("process_mode", 4)


# A result that the recorder has kept must not outlive its shape.
func change():
	bodies[4].get_child(0).shape.points = [Vector2(-4, 0), Vector2(1, -3), Vector2(3, 2)]


func report():
	for body in bodies:
		var line = "BOX %d" % body.get_instance_id()
		for direction in [-1, 1]:
			for axis in 2 if body is Node2D else 3:
				line += " %f" % side_of(body, axis, direction)
		print(line)


# Moves a large box toward the body, and returns where its near side first touches.
func side_of(body, axis, direction):
	var query
	var space
	if body is Node2D:
		query = make("PhysicsShapeQueryParameters2D" if four else "Physics2DShapeQueryParameters")
		space = body.get_world_2d().direct_space_state
	else:
		query = make("PhysicsShapeQueryParameters3D")
		space = body.call("get_world_3d" if four else "get_world").direct_space_state
	var size = Vector2(20, 20) if body is Node2D else Vector3(20, 20, 20)
	var wall = make("RectangleShape2D" if body is Node2D else "BoxShape3D", {"size": size})
	query.set_shape(wall)
	query.set("collision_mask" if "collision_mask" in query else "collision_layer", 1)
	var touching = -5.0
	var clear = 10.0
	for _step in 14:
		var distance = (touching + clear) / 2
		var centre = body.global_transform.origin
		centre[axis] += direction * (distance + 10)
		var place = query.transform
		place.origin = centre
		query.transform = place
		if space.intersect_shape(query, 1).size() > 0:
			touching = distance
		else:
			clear = distance
	return body.global_transform.origin[axis] + direction * touching
