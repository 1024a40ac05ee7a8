# Records the boxes of a running game for cbench, in Godot 3 or 4.
# Add it under Project Settings > Autoload, play, and close the game's window. It then prints the
# command to run next. The editor's Stop button keeps the recording, but prints no command.
#
# Each area or body is one box around its shapes, and so is each tile that has collision shapes.
# A layer's name is made of a collision layer and a collision mask. The recorder names in the
# output each kind of node or shape that it leaves out. It cannot see bodies that have no node.
#
# Neither version of Godot can parse the names of classes that only the other has, so this script
# gives such names as text.
extends Node

const HEADERS = {
	2: "frame,id,layer,left,top,right,bottom",
	3: "frame,id,layer,xmin,ymin,zmin,xmax,ymax,zmax",
}
# Godot 4 keeps a cell's flips in these bits of its alternative tile.
const FLIP_H = 4096
const FLIP_V = 8192
const TRANSPOSE = 16384

var path = "user://recording.csv"  # 3D boxes go beside it, to recording-3d.csv.
# If the world's opposite sides join, give its box, as Rect2(0, 0, 800, 600) or as an AABB.
var wrapped_world = null
var wrapped_axes = "all"  # This may also name the axes, as "x" or "xz".

var _is_godot_4 = Engine.get_version_info().major >= 4
var _frame = 0
var _files = {}  # This is keyed by the number of dimensions, and so are the next three.
var _rows = {}
var _spaces = {}
var _filters = {2: {}, 3: {}}
var _warned = {}
# Tile maps and meshes are slow to measure, so a result is cached for as long as each frame uses it.
var _cache = {}
var _last_cache = {}


func _physics_process(_delta):
	_rows = {2: [], 3: []}
	_spaces = {2: [], 3: []}
	_last_cache = _cache
	_cache = {}
	_visit(get_tree().root)
	for dims in _rows:
		if _rows[dims].size() > 0 and not _files.has(dims):
			_start_file(dims)
		if _files.get(dims) != null:
			_write_frame(dims, _frame, _rows[dims])
			if _files[dims].has_method("flush"):
				_files[dims].flush()
	_frame += 1


func _exit_tree():
	if _files.size() == 0:
		print("cbench: nothing was recorded, as no object had a collision shape.")
	for dims in _files:
		if _files[dims] != null:
			_files[dims].close()
			var scene = ProjectSettings.globalize_path(_path_of(dims))
			var options = _colliding_pairs(dims) + _wrap_option(dims)
			print('cbench recommend --scenario "%s" --collide %s' % [scene, options])


# A Rect2 is the world of the 2D file, and an AABB is that of the 3D file.
func _wrap_option(dims):
	if typeof(wrapped_world) != (TYPE_RECT2 if dims == 2 else TYPE_AABB):
		return ""
	var sides = ""
	for corner in [wrapped_world.position, wrapped_world.end]:
		for axis in dims:
			sides += ",%f" % corner[axis]
	return ' --wrap "%s" --world=%s' % [wrapped_axes, sides.trim_prefix(",")]


func _path_of(dims):
	return path if dims == 2 else path.get_basename() + "-3d.csv"


func _start_file(dims):
	var opener = GDScript.new()
	if _is_godot_4:
		opener.source_code = "func open(path):\n\treturn FileAccess.open(path, FileAccess.WRITE)"
	else:
		opener.source_code = "func open(path):\n\tvar file = File.new()\n"
		opener.source_code += "\treturn file if file.open(path, File.WRITE) == OK else null"
	opener.reload()
	_files[dims] = opener.new().open(_path_of(dims))
	if _files[dims] == null:
		printerr("cbench: cannot write %s." % _path_of(dims))
		return
	_files[dims].store_line(HEADERS[dims])
	for earlier in _frame:
		_write_frame(dims, earlier, [])


# Each text is one or more rows, with @ in place of the frame's number.
func _write_frame(dims, frame, texts):
	if texts.size() == 0:
		_files[dims].store_line(str(frame) + ",".repeat(2 + 2 * dims))
	for text in texts:
		_files[dims].store_string(text.replace("@", str(frame)))


func _row(id, layer, box):
	var low = box.position
	var high = box.end
	if typeof(low) == TYPE_VECTOR2:
		return "@,%s,%s,%f,%f,%f,%f\n" % [id, layer, low.x, low.y, high.x, high.y]
	return "@,%s,%s,%f,%f,%f,%f,%f,%f\n" % [id, layer, low.x, low.y, low.z, high.x, high.y, high.z]


# Returns the name of a layer, and records its collision filter.
func _layer(dims, space, bits, mask, is_tile):
	if not space in _spaces[dims]:
		_spaces[dims].append(space)
	var world = _spaces[dims].find(space)
	var layer = "layer%d-mask%d" % [bits, mask]
	if is_tile:
		layer += "-tiles"
	if world > 0:
		layer += "-world%d" % (world + 1)
	_filters[dims][layer] = {"bits": bits, "mask": mask, "is_tile": is_tile, "world": world}
	return layer


func _colliding_pairs(dims):
	var pairs = ""
	for a in _filters[dims]:
		for b in _filters[dims]:
			if a <= b and _collide(_filters[dims][a], _filters[dims][b]):
				pairs += ",%s:%s" % [a, b]
	return "none" if pairs == "" else pairs.trim_prefix(",")


func _collide(one, other):
	if one.world != other.world or (one.is_tile and other.is_tile):
		return false
	return (one.bits & other.mask) != 0 or (other.bits & one.mask) != 0


func _leave_out(what, node):
	if not _warned.has(what):
		_warned[what] = true
		print("cbench: the recording leaves out %s, as at %s." % [what, node.get_path()])


func _visit(node):
	if node is CollisionObject2D:
		_record_object(node, 2)
	elif node.is_class("CollisionObject3D") or node.is_class("CollisionObject"):
		_record_object(node, 3)
	elif node.is_class("TileMap") or node.is_class("TileMapLayer"):
		_record_map(node)
	elif node.is_class("GridMap") or node.is_class("SoftBody3D") or node.is_class("SoftBody"):
		_leave_out("each " + node.get_class(), node)
	elif (node.is_class("CSGShape3D") or node.is_class("CSGShape")) and node.use_collision:
		_leave_out("CSG shapes", node)
	# Godot 4 hides internal children unless asked. Those of a TileMap are recorded with the map.
	var arguments = [true] if _is_godot_4 and not node.is_class("TileMap") else []
	for child in node.callv("get_children", arguments):
		_visit(child)


# Areas and bodies


func _record_object(object, dims):
	var space = _space_of(object, dims)
	if space.get_id() == 0:
		return  # Godot 4 has taken this disabled object out of its physics.
	var points = []
	for owner_id in object.get_shape_owners():
		var source = object.shape_owner_get_owner(owner_id)
		# A tile map of Godot 3 may lend its shapes to its parent. They are recorded as tiles.
		if object.is_shape_owner_disabled(owner_id) or (source and source.is_class("TileMap")):
			continue
		var xform = object.global_transform * object.shape_owner_get_transform(owner_id)
		for index in object.shape_owner_get_shape_count(owner_id):
			points += _extreme_points(object.shape_owner_get_shape(owner_id, index), xform, object)
	var box = _box_around(points, object)
	if box != null:
		var layer = _layer(dims, space, object.collision_layer, object.collision_mask, false)
		_rows[dims].append(_row(object.get_instance_id(), layer, box))


# Returns the physics space of an object. A viewport may have one of its own.
func _space_of(object, dims):
	var names = {2: "Physics2DServer", 3: "PhysicsServer"}
	if _is_godot_4:
		names = {2: "PhysicsServer2D", 3: "PhysicsServer3D"}
	var server = Engine.get_singleton(names[dims])
	if object is Area2D or object.is_class("Area3D") or object.is_class("Area"):
		return server.area_get_space(object.get_rid())
	return server.body_get_space(object.get_rid())


# Returns a Rect2 or an AABB, or null if there is nothing to record.
func _box_around(points, node):
	if points.size() == 0:
		return null
	var box
	if typeof(points[0]) == TYPE_VECTOR2:
		box = Rect2(points[0], Vector2())
	else:
		box = AABB(points[0], Vector3())
	for point in points:
		if is_nan(point.length()) or is_inf(point.length()):
			_leave_out("boxes that are not finite", node)
			return null
		box = box.expand(point)
	return box


# Returns points in world space that have the same bounding box as the shape.
func _extreme_points(shape, xform, node):
	var corners = _corners(shape)
	if corners == null:
		_leave_out("each " + shape.get_class(), node)
		return []
	var points = []
	if "radius" in shape:
		var reach = _reach(shape, xform)
		for centre in corners:
			points += [xform * centre - reach, xform * centre + reach]
		return points
	var key = [xform, corners]
	if _last_cache.has(key):
		points = _last_cache[key]
	else:
		for corner in corners:
			points.append(xform * corner)
		var box = _box_around(points, node)
		points = [] if box == null else [box.position, box.end]
	_cache[key] = points
	return points


# Returns how far a round shape extends from its centres, along each axis of the world.
func _reach(shape, xform):
	if shape is Shape2D:
		var squares_2d = xform.x * xform.x + xform.y * xform.y
		return Vector2(sqrt(squares_2d.x), sqrt(squares_2d.y)) * shape.radius
	var squares = xform.basis.x * xform.basis.x + xform.basis.z * xform.basis.z
	if not shape.get_class().begins_with("Cylinder"):
		squares += xform.basis.y * xform.basis.y
	return Vector3(sqrt(squares.x), sqrt(squares.y), sqrt(squares.z)) * shape.radius


# Returns a shape's corners in its own space. For a round shape they are the centres of its circles
# or spheres. Rays and infinite shapes give null.
func _corners(shape):
	match shape.get_class().trim_suffix("3D"):
		"RectangleShape2D":
			var half = shape.size / 2 if _is_godot_4 else shape.extents
			return [half, -half, Vector2(half.x, -half.y), Vector2(-half.x, half.y)]
		"BoxShape":
			return _corners_of_box(Vector3(), shape.size / 2 if _is_godot_4 else shape.extents)
		"CircleShape2D":
			return [Vector2()]
		"SphereShape":
			return [Vector3()]
		"CapsuleShape2D":
			var end = Vector2(0, shape.height / 2 - (shape.radius if _is_godot_4 else 0.0))
			return [end, -end]
		"CapsuleShape":
			var end = Vector3(0, 0, shape.height / 2)
			if _is_godot_4:
				end = Vector3(0, shape.height / 2 - shape.radius, 0)
			return [end, -end]
		"CylinderShape":
			return [Vector3(0, shape.height / 2, 0), Vector3(0, -shape.height / 2, 0)]
		"SegmentShape2D":
			return [shape.a, shape.b]
		"ConvexPolygonShape2D", "ConvexPolygonShape":
			return shape.points
		"ConcavePolygonShape2D":
			return shape.segments
		"ConcavePolygonShape":
			return shape.get_faces()
		"HeightMapShape":
			var heights = Array(shape.map_data)
			var lowest = heights.min()
			var size = Vector3(shape.map_width - 1, heights.max() - lowest, shape.map_depth - 1)
			return _corners_of_box(Vector3(0, lowest + size.y / 2, 0), size / 2)
	return null


func _corners_of_box(centre, half):
	var corners = []
	for x in [-1, 1]:
		for y in [-1, 1]:
			for z in [-1, 1]:
				corners.append(centre + half * Vector3(x, y, z))
	return corners


# Tile maps


func _record_map(map):
	if map.tile_set == null:
		return
	_watch(map.tile_set, "changed")
	_watch(map, "changed" if _is_godot_4 else "settings_changed")
	if map.has_method("_tile_data_runtime_update"):
		_leave_out("maps whose script changes their tile data", map)
	elif not _is_godot_4:
		_record_map_3(map)
	elif map.is_class("TileMapLayer"):
		if map.enabled and map.collision_enabled:
			_record_sheet_4(map, [], map.tile_map_data)
	else:
		for sheet in map.get_layers_count():
			if map.is_layer_enabled(sheet):
				_record_sheet_4(map, [sheet], map.get("layer_%d/tile_data" % sheet))


func _watch(source, event):
	var arguments = [event, get("_clear_cache")] if _is_godot_4 else [event, self, "_clear_cache"]
	if not source.callv("is_connected", arguments):
		source.callv("connect", arguments)


func _clear_cache():
	_cache = {}


# The two versions of Godot have no join() in common, and += would copy the text for each row.
func _joined(texts):
	return "%s".repeat(texts.size()) % texts


# Cached rows of tiles have # in place of their layer, so that a layer is named only if it has a
# tile.
func _add_tiles(key, text, map, bits, mask):
	_cache[key] = text
	if text != "":
		var layer = _layer(2, map.get_world_2d().space, bits, mask, true)
		_rows[2].append(text.replace("#", layer))


# Returns the row of one tile, or no text. A cell may have a tile in each part of its map.
func _tile_row(map, part, cell, points):
	var box = _box_around(points, map)
	if box == null:
		return ""
	return _row("%d/%s/%d/%d" % [map.get_instance_id(), part, cell.x, cell.y], "#", box)


# A sheet is one layer of tiles. A TileMap's calls take its number first, and a TileMapLayer's do
# not, so `sheet` is a list of one argument or of none.
func _record_sheet_4(map, sheet, contents):
	for physics in map.tile_set.get_physics_layers_count():
		var bits = map.tile_set.get_physics_layer_collision_layer(physics)
		var mask = map.tile_set.get_physics_layer_collision_mask(physics)
		var part = "%d-%d" % [0 if sheet.size() == 0 else sheet[0], physics]
		var key = [map.get_instance_id(), part, map.global_transform, contents]
		var text = _last_cache.get(key)
		if text == null:
			var rows = []
			for cell in map.callv("get_used_cells", sheet):
				rows.append(_tile_row(map, part, cell, _tile_points_4(map, sheet, cell, physics)))
			text = _joined(rows)
		_add_tiles(key, text, map, bits, mask)


func _tile_points_4(map, sheet, cell, physics):
	var data = map.callv("get_cell_tile_data", sheet + [cell])
	if data == null:
		return []  # This cell holds a scene, whose nodes are recorded as any others are.
	var flips = map.callv("get_cell_alternative_tile", sheet + [cell])
	var xform = _flip_transform(flips & TRANSPOSE, flips & FLIP_H, flips & FLIP_V, Vector2())
	xform.origin = map.map_to_local(cell)
	var points = []
	for polygon in data.get_collision_polygons_count(physics):
		for point in data.get_collision_polygon_points(physics, polygon):
			points.append(map.global_transform * xform * point)
	return points


func _record_map_3(map):
	var body = map.get_parent() if map.collision_use_parent else map
	if map.collision_use_parent and not body is CollisionObject2D:
		return
	if map.get("compatibility_mode"):
		_leave_out("maps in compatibility mode", map)
		return
	var key = [map.get_instance_id(), map.global_transform, map.get("tile_data")]
	var text = _last_cache.get(key)
	if text == null:
		var rows = []
		for cell in map.get_used_cells():
			rows.append(_tile_row(map, "0-0", cell, _tile_points_3(map, cell)))
		text = _joined(rows)
	_add_tiles(key, text, map, body.collision_layer, body.collision_mask)


func _tile_points_3(map, cell):
	var tiles = map.tile_set
	var tile = map.get_cellv(cell)
	if not tile in tiles.get_tiles_ids() or tiles.tile_get_texture(tile) == null:
		return []  # Godot gives such a tile no shapes.
	if tiles.tile_get_texture_offset(tile) != Vector2() and tiles.tile_get_shape_count(tile) > 0:
		# Godot 3.6 moves the shapes by this offset, and Godot 3.2 does not.
		_leave_out("tiles with a texture offset", map)
		return []
	var is_single = tiles.tile_get_tile_mode(tile) == tiles.SINGLE_TILE
	var size = tiles.tile_get_region(tile).size if is_single else tiles.autotile_get_size(tile)
	if size == Vector2():
		size = tiles.tile_get_texture(tile).get_size()
	var xform = map.global_transform * _tile_transform_3(map, cell, size)
	var points = []
	for entry in tiles.tile_get_shapes(tile):
		if is_single or entry.autotile_coord == map.get_cell_autotile_coord(cell.x, cell.y):
			if entry.shape != null:
				points += _extreme_points(entry.shape, xform * entry.shape_transform, map)
	return points


# Returns the transform from a tile's picture, which has this size, to its map.
func _tile_transform_3(map, cell, size):
	var is_transposed = map.is_cell_transposed(cell.x, cell.y)
	var final_size = Vector2(size.y, size.x) if is_transposed else size
	var flip_h = map.is_cell_x_flipped(cell.x, cell.y)
	var flip_v = map.is_cell_y_flipped(cell.x, cell.y)
	var xform = _flip_transform(is_transposed, flip_h, flip_v, final_size)
	xform.origin += _cell_corner_3(map, cell)
	if map.get("centered_textures"):
		xform.origin += (map.cell_size / 2).floor() - final_size / 2
	return xform


# Godot puts each cell a whole number of pixels from the origin of its quadrant.
func _cell_corner_3(map, cell):
	var shift = Vector2()
	if map.mode == map.MODE_ISOMETRIC:
		shift.x = -map.cell_size.x / 2
	elif map.mode == map.MODE_CUSTOM:
		var axes = map.cell_custom_transform
		shift = Vector2([0, axes.x.x, axes.y.x].min(), [0, axes.x.y, axes.y.y].min())
	var side = 1 if map.cell_y_sort else map.cell_quadrant_size
	var origin = map.map_to_world((cell / side).floor() * side) + shift
	return origin + (map.map_to_world(cell) + shift - origin).floor()


# Returns the transform that transposes a tile, and then mirrors it within a rectangle of this size.
func _flip_transform(is_transposed, flip_h, flip_v, size):
	var xform = Transform2D()
	if is_transposed:
		xform = Transform2D(Vector2(0, 1), Vector2(1, 0), Vector2())
	if flip_h:
		xform = Transform2D(Vector2(-1, 0), Vector2(0, 1), Vector2(size.x, 0)) * xform
	if flip_v:
		xform = Transform2D(Vector2(1, 0), Vector2(0, -1), Vector2(0, size.y)) * xform
	return xform
