# Records the boxes of a running 2D game for cbench. It is written for Godot 3 and 4.
# Add it under Project Settings > Autoload, play, and quit. It prints the command to run next.
#
# Each CollisionObject2D is one box, around all of its shapes. Its layer's name is made of its
# collision layer and its collision mask.
extends Node

var path = "user://recording.csv"
var _file = null
var _frame = 0
var _filters = {}  # by layer name: [collision_layer, collision_mask]


func _ready():
	# The two versions name the file class differently, and neither can parse the other's name.
	var opener = GDScript.new()
	if Engine.get_version_info().major >= 4:
		opener.source_code = "func open(p):\n\treturn FileAccess.open(p, FileAccess.WRITE)"
	else:
		opener.source_code = "func open(p):\n\tvar f = File.new()\n\tf.open(p, File.WRITE)\n\treturn f"
	opener.reload()
	_file = opener.new().open(path)
	_file.store_line("frame,id,layer,left,top,right,bottom")


func _physics_process(_delta):
	if _record(get_tree().root) == 0:
		_file.store_line("%d,,,,,," % _frame)
	if _file.has_method("flush"):
		_file.flush()
	_frame += 1


func _exit_tree():
	_file.close()
	var pairs = ""
	for a in _filters:
		for b in _filters:
			if a <= b and (_filters[a][0] & _filters[b][1] or _filters[b][0] & _filters[a][1]):
				pairs += ("," if pairs else "") + a + ":" + b
	var scene = ProjectSettings.globalize_path(path)
	print('cbench recommend --scenario "%s" --collide %s' % [scene, pairs if pairs else "none"])


# Writes a row for each object at or below a node, and returns how many.
func _record(node):
	var rows = 0
	var points = _outline(node) if node is CollisionObject2D else []
	if points.size() > 0:
		var box = Rect2(points[0], Vector2())
		for point in points:
			box = box.expand(point)
		var layer = "layer%d-mask%d" % [node.collision_layer, node.collision_mask]
		_filters[layer] = [node.collision_layer, node.collision_mask]
		var sides = "%f,%f,%f,%f" % [box.position.x, box.position.y, box.end.x, box.end.y]
		_file.store_line("%d,%d,%s,%s" % [_frame, node.get_instance_id(), layer, sides])
		rows = 1
	for child in node.get_children():
		rows += _record(child)
	return rows


# Points in the world whose box is that of the object's shapes.
func _outline(object):
	var points = []
	for holder in object.get_shape_owners():
		if object.is_shape_owner_disabled(holder):
			continue
		var place = object.global_transform * object.shape_owner_get_transform(holder)
		var stretch = Vector2(Vector2(place.x.x, place.y.x).length(), Vector2(place.x.y, place.y.y).length())
		for index in object.shape_owner_get_shape_count(holder):
			var shape = object.shape_owner_get_shape(holder, index)
			var radius = shape.radius if "radius" in shape else 0.0
			for corner in _corners(shape):
				points.append(place * corner - stretch * radius)
				points.append(place * corner + stretch * radius)
	return points


# A round shape gives the centres of its circles. Endless lines give nothing.
func _corners(shape):
	var four = Engine.get_version_info().major >= 4
	if shape is RectangleShape2D:
		var half = shape.get("size") / 2 if four else shape.get("extents")
		return [half, -half, Vector2(half.x, -half.y), Vector2(-half.x, half.y)]
	if shape is CapsuleShape2D:
		var end = Vector2(0, shape.height / 2 - (shape.radius if four else 0.0))
		return [end, -end]
	if shape is CircleShape2D:
		return [Vector2()]
	if shape is SegmentShape2D:
		return [shape.a, shape.b]
	if shape is ConvexPolygonShape2D:
		return shape.points
	return shape.segments if shape is ConcavePolygonShape2D else []
