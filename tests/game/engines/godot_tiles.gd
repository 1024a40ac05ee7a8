# Tile maps whose tiles are flipped and transposed, and which change during the game.
#
# Each tile's shape is a rectangle off its centre, so that a wrong turn changes the overlaps.
extends "res://godot_game.gd"

const OBLONG = [Vector2(-15, -14), Vector2(9, -14), Vector2(9, -3), Vector2(-15, -3)]
const SQUARE = [Vector2(2, 3), Vector2(14, 3), Vector2(14, 15), Vector2(2, 15)]

var maps = []


func build():
	if four:
		build_4()
	else:
		build_3()
	for k in maps.size():
		maps[k].position = Vector2(300 * k + 7, 11)
		for _probe in 200:
			var at = maps[k].position + Vector2(between(-100, 100), between(-100, 100))
			add_probe(make("RectangleShape2D", {"size": Vector2(9, 7)}), at, 1 + probes.size() % 3)
	maps[0].scale = Vector2(1.5, 1.5)
	maps[0].rotation = PI / 2


# A change of settings makes the recorder measure all maps again, so the others come a frame later.
func change():
	add_map_to_leave_out()
	if four:
		var data = maps[2].tile_set.get_source(0).get_tile_data(Vector2(), 0)
		data.set_collision_polygon_points(0, 0, SQUARE)
	else:
		maps[2].cell_size = Vector2(41, 29)


func change_again():
	for y in range(-3, 3):
		if four:
			maps[1].erase_cell(1, Vector2(0, y))
			maps[3].erase_cell(Vector2(0, y))
		else:
			maps[1].set_cell(0, y, -1)
	maps[0].position += Vector2(13, 5)


func cells():
	var all = []
	for x in range(-3, 3):
		for y in range(-3, 3):
			all.append(Vector2(x, y))
	return all


func add_map_to_leave_out():
	var map = make("TileMapLayer" if four else "TileMap", {"position": Vector2(0, 900)})
	map.tile_set = tiles_4() if four else tiles_3()
	if four:
		var script = GDScript.new()
		script.source_code = "extends TileMapLayer\nfunc _tile_data_runtime_update(_a, _b): pass"
		script.reload()
		map.set_script(script)
		map.set_cell(Vector2(), 0, Vector2())
	else:
		map.tile_set.tile_set_texture_offset(0, Vector2(5, 5))
		map.set_cell(0, 0, 0)
	add_child(map)


func picture():
	if four:
		return make("PlaceholderTexture2D", {"size": Vector2(64, 64)})
	var texture = make("ImageTexture")
	texture.create(64, 48, Image.FORMAT_RGB8)
	return texture


func tiles_4(properties = {}):
	var tiles = make("TileSet", properties)
	tiles.tile_size = Vector2(32, 32)
	var atlas = make("TileSetAtlasSource", {"texture": picture()})
	tiles.add_source(atlas, 0)
	for x in 3:
		atlas.create_tile(Vector2(x, 0))
	for physics in 2:
		tiles.add_physics_layer()
		tiles.set_physics_layer_collision_layer(physics, 1 + physics)
	for entry in [[0, 0, OBLONG], [0, 1, SQUARE], [1, 1, OBLONG]]:
		var data = atlas.get_tile_data(Vector2(entry[0], 0), 0)
		data.add_collision_polygon(entry[1])
		data.set_collision_polygon_points(entry[1], 0, entry[2])
	return tiles


func build_4():
	maps = [
		make("TileMapLayer", {"tile_set": tiles_4()}),
		make("TileMap", {"tile_set": tiles_4()}),
		make("TileMapLayer", {"tile_set": tiles_4({"tile_shape": 1})}),
		make("TileMapLayer", {"tile_set": tiles_4()}),
		make("TileMapLayer", {"tile_set": tiles_4(), "collision_enabled": false}),
	]
	maps[1].add_layer(1)
	maps[1].add_layer(2)
	maps[1].set_layer_enabled(2, false)
	for map in maps:
		for cell in cells():
			var arguments = [cell, 0, Vector2(random.randi() % 3, 0), 4096 * (random.randi() % 8)]
			if map.is_class("TileMap"):
				arguments.push_front(random.randi() % 3)
			map.callv("set_cell", arguments)
		add_child(map)


# Tile 0 is a whole picture, tile 1 is a region, tile 2 is an atlas, and tile 3 has no shape.
func tiles_3():
	var tiles = make("TileSet")
	for tile in 4:
		tiles.create_tile(tile)
		tiles.tile_set_texture(tile, picture())
	tiles.tile_set_region(1, Rect2(0, 0, 32, 24))
	tiles.tile_set_tile_mode(2, tiles.ATLAS_TILE)
	tiles.autotile_set_size(2, Vector2(30, 36))
	for entry in [[0, 0, OBLONG], [1, 0, OBLONG], [2, 0, OBLONG], [2, 1, SQUARE]]:
		var shape = make("ConvexPolygonShape2D", {"points": entry[2]})
		tiles.tile_add_shape(entry[0], shape, Transform2D(0, Vector2(16, 15)), false, Vector2(entry[1], 0))
	return tiles


func build_3():
	var slanted = Transform2D(Vector2(30.3, -9.6), Vector2(-7.7, 31.2), Vector2())
	var settings = [
		{},
		{"collision_layer": 2, "centered_textures": true, "cell_half_offset": 0},
		{"mode": 1, "cell_y_sort": true, "cell_tile_origin": 1},
		{"mode": 2, "cell_custom_transform": slanted},
		{"collision_use_parent": true},
	]
	for properties in settings:
		var map = make("TileMap", properties)
		map.tile_set = tiles_3()
		map.cell_size = Vector2(33, 31)
		for cell in cells():
			var turns = random.randi()
			var part = Vector2(random.randi() % 2, 0)
			map.set_cell(cell.x, cell.y, random.randi() % 4, turns & 1, turns & 2, turns & 4, part)
		var parent = self
		if map.collision_use_parent:
			parent = make("StaticBody2D", {"collision_layer": 2, "collision_mask": 0})
			add_child(parent)
			print("LENT ", map.get_instance_id(), " ", parent.get_instance_id())
		parent.add_child(map)
		maps.append(map)
