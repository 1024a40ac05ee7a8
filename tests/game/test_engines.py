"""The recorders of other engines, each run in its engine and checked against its own overlaps."""

import os
import shlex
import shutil
import subprocess

import pytest

GODOT = """
extends SceneTree
var areas = []
var frames = 0

func _initialize():
	seed(1)
	var recorder = load("res://recorder.gd").new()
	recorder.path = "res://recording.csv"
	root.add_child(recorder)
	for k in 60:
		var area = Area2D.new()
		var holder = CollisionShape2D.new()
		holder.shape = RectangleShape2D.new()
		holder.shape.extents = Vector2(rand_range(5, 40), rand_range(5, 20))
		holder.position = Vector2(7, 3)
		area.add_child(holder)
		area.position = Vector2(rand_range(0, 300), rand_range(0, 300))
		area.rotation = PI / 2 * (k % 4)
		area.collision_layer = 1 + k % 2
		area.collision_mask = 1 if k % 3 else 0
		root.add_child(area)
		areas.append(area)

func _iteration(_delta):
	frames += 1
	for area in areas if frames == 5 else []:
		for other in area.get_overlapping_areas():
			print("PAIR ", area.get_instance_id(), " ", other.get_instance_id())
	if frames == 5:
		quit()
"""
LOVE = """
function love.run()
  local recorder = require("recorder").open("recording.csv")
  local world, bodies = love.physics.newWorld(), {}
  math.randomseed(1)
  for k = 1, 60 do
    local x, y = math.random(3000) / 10, math.random(3000) / 10
    bodies[k] = love.physics.newBody(world, x, y, "dynamic")
    local fixture = love.physics.newFixture(bodies[k], love.physics.newRectangleShape(40.05, 20.05))
    fixture:setSensor(true)
    fixture:setFilterData(1 + k % 2, k % 3 == 0 and 1 or 3, 0)
  end
  for _ = 1, 3 do world:update(0.01); recorder:add(world) end
  for _, contact in ipairs(world:getContacts()) do
    local a, b = contact:getFixtures()
    local ids = recorder.ids
    if contact:isTouching() then print("PAIR", ids[a:getBody()], ids[b:getBody()]) end
  end
  recorder:close()
  return function() return 0 end
end
"""
CONF = "function love.conf(t) for k in pairs(t.modules) do t.modules[k] = k == 'physics' end end"
JS = """
import { Recorder } from "./recorder.mjs";
const thing = (_, k) => ({ x: (k * 97) % 301, y: (k * k) % 211, w: 30, h: 20 });
const things = Array.from({ length: 60 }, thing);
const recorder = new Recorder();
recorder.add([]);
recorder.add({ 'a "b", c': things });
things.forEach((a, i) => things.slice(0, i).forEach((b, j) => {
  if (Math.abs(a.x - b.x) <= 30 && Math.abs(a.y - b.y) <= 20) console.log("PAIR", i, j);
}));
await recorder.save();
"""
GAMES = {
    "godot": ("godot3-server --path . -s game.gd", {"game.gd": GODOT, "project.godot": ""}),
    "love": ("love .", {"main.lua": LOVE, "conf.lua": CONF}),
    "js": ("node game.mjs", {"game.mjs": JS}),
}


@pytest.mark.parametrize("engine", GAMES)
def test_a_recording_has_the_engines_own_overlaps(cbench, write, engine, tmp_path):
    command, files = GAMES[engine]
    if not shutil.which(command.split()[0]) and not os.environ.get("CBENCH_TEST_EVERYTHING"):
        pytest.skip(f"{command.split()[0]} is not installed")
    cbench(f"new recorder --engine {engine}")
    for name, text in files.items():
        write(name, text)
    env = os.environ | {"HOME": str(tmp_path)}
    lines = subprocess.check_output(
        command.split(), text=True, env=env, timeout=30, stderr=subprocess.DEVNULL
    ).splitlines()
    theirs = {frozenset(line.split()[1:]) for line in lines if line.startswith("PAIR")}
    (printed,) = (shlex.split(line) for line in lines if line.startswith("cbench recommend"))
    rows = [line.split(",") for line in cbench("pairs", *printed[3:]).out.splitlines()[1:]]
    assert {frozenset(row[1:]) for row in rows if row[0] == rows[-1][0]} == theirs
    assert len(theirs) > 20
