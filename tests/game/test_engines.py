"""The recorders for LÖVE and JavaScript, each checked against its engine's own overlaps."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import NODE_MODULES, needs, read
from recordings import GAMES, commands, engines_pairs, last_pairs, tagged, world_of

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
    local pair = ("PAIR %d %d"):format(ids[a:getBody()], ids[b:getBody()])
    if contact:isTouching() then print(pair) end
  end
  recorder:wrap("x", -1000.5, 0, 1000, 300)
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
recorder.wrap("x", -1000.5, 0, 1000, 300);
recorder.add([]);
recorder.add({ 'a "b", c': things });
things.forEach((a, i) => things.slice(0, i).forEach((b, j) => {
  if (Math.abs(a.x - b.x) <= 30 && Math.abs(a.y - b.y) <= 20) console.log("PAIR", i, j);
}));
await recorder.save();
"""
SMALL_GAMES = {
    "love": ("love .", {"main.lua": LOVE, "conf.lua": CONF}),
    "js": ("node game.mjs", {"game.mjs": JS}),
}
MISTAKES = """
import { Recorder } from "./recorder.mjs";
const recorder = new Recorder((thing) => (thing[0] < 0 ? null : thing));
const [one, other] = [[0, 0, 2, 2], [1, 1, 3, 3]];
recorder.collide("good", "twice");
recorder.collide("good", "bad");
for (const _ of [1, 2]) {
  recorder.add({ good: [one, [-1, 0, 2, 2]], bad: [[0, NaN, 1, 1]], twice: new Set([one, other]) });
}
try {
  recorder.collide("a:b", "good");
} catch (error) {
  console.warn(error.message);
}
await recorder.save();
"""


@pytest.mark.parametrize("engine", SMALL_GAMES)
def test_a_recording_has_the_engines_own_overlaps(cbench, write, engine, tmp_path):
    command, files = SMALL_GAMES[engine]
    needs(command.split()[0])
    cbench(f"new recorder --engine {engine}")
    for name, text in files.items():
        write(name, text)
    env = os.environ | {"HOME": str(tmp_path)}
    lines = subprocess.check_output(
        command.split(), text=True, env=env, timeout=30, stderr=subprocess.DEVNULL
    ).splitlines()
    (printed,) = commands(lines)
    assert last_pairs(cbench, printed) == engines_pairs(lines)
    assert len(engines_pairs(lines)) > 20
    assert world_of(printed) == ([-1000.5, 0, 1000, 300], (True, False))


def test_javascript_says_once_what_it_leaves_out(cbench, write):
    needs("node")
    cbench("new recorder --engine js")
    done = subprocess.run(["node", write("game.mjs", MISTAKES)], text=True, capture_output=True)
    assert done.stderr.splitlines() == [
        'cbench: the recording leaves out objects of "bad" that have no valid box.',
        'cbench: the recording leaves out objects of "twice" that are already in their frame.',
        'cbench: rename the layer "a:b" with only letters, digits, _ and -.',
        "cbench: the recording leaves out the pair good:bad, as one of those layers had no box.",
    ]
    (printed,) = commands(done.stdout.splitlines())
    assert last_pairs(cbench, printed) == {frozenset("01")}


def test_a_bundled_phaser_game_downloads_phasers_own_overlaps(cbench, write, browser):
    esbuild = NODE_MODULES / ".bin/esbuild"
    needs(esbuild, NODE_MODULES / "phaser")
    cbench("new recorder --engine js")
    shutil.copy(GAMES / "phaser_game.mjs", "game.mjs")
    bundle = [esbuild, "game.mjs", "--bundle", "--minify", "--outfile=bundle.js"]
    env = os.environ | {"NODE_PATH": str(NODE_MODULES)}
    done = subprocess.run(bundle, env=env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr

    lines = []
    with browser.new_page() as page:
        page.on("console", lambda message: lines.append(message.text))
        page.on("pageerror", lambda error: print(error.stack))
        with page.expect_download() as download:
            page.goto(
                Path(write("game.html", '<body><script src="bundle.js"></script>'))
                .resolve()
                .as_uri()
            )
        download.value.save_as(download.value.suggested_filename)
        page.evaluate("0")  # This lets the last console messages arrive.

    (printed,) = commands(lines)
    frames = read(printed[0])
    _, ids, boxes, layers = frames[-1]
    # Phaser knows nothing of the recorder's ids, so an object goes by its layer and its corner.
    names = {
        str(id): f"{layer}@{box[0]:.2f},{box[1]:.2f}"
        for id, box, layer in zip(ids, boxes, layers, strict=True)
    }
    ours = {frozenset(map(names.get, pair)) for pair in last_pairs(cbench, printed)}
    assert ours == engines_pairs(lines)
    met = {name.split("@")[0] for pair in ours for name in pair}
    assert met == {"player", "enemies", "walls", "sensors", "tiles"}
    assert [name for name in names.values() if name.startswith("scenery")] == [
        "scenery@90.00,45.00"
    ]
    assert frames[0][1] == ids
    assert frames[0][2] != boxes
    assert not tagged(lines, "cbench:")
