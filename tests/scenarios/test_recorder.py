import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import read

from cbench.core import InputError
from cbench.harness.verify.compare import to_pairs
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios import Recorder
from cbench.scenarios.source import open_scene

BOXES = np.float32([[0, 0, 2, 2], [1, 1, 3, 3], [1, 0, 2, 9]])


def pairs_of(source):
    return [to_pairs(true_pairs(frame)).tolist() for frame in open_scene(source).frames()]


def test_arrays_ids_and_layers_that_appear_late():
    with Recorder("a.npz", collide=[("ship", "rock")], world=[0, 0, 9, 9]) as rec:
        rec.add(BOXES[:2], layers="rock")
        rec.add([])
        rec.add(BOXES, ids=[9, 8, 7], layers=["rock", "rock", "ship"])
    assert [path.name for path in Path().iterdir()] == ["a.npz"]
    assert read("a.npz")[2] == (2, [9, 8, 7], BOXES.tolist(), ["rock", "rock", "ship"])
    assert pairs_of("a.npz") == [[], [], [[0, 2], [1, 2]]]
    assert open_scene("a.npz").dtype == "float32"


def test_a_bad_frame_is_refused_and_the_rest_kept():
    with pytest.raises(InputError, match="NaN"), Recorder("a.npz") as rec:
        rec.add(BOXES, layers=[0, 3, 3])
        rec.add(BOXES * np.nan)
    assert read("a.npz")[0][3] == ["0", "3", "3"]


def test_an_earlier_recording_is_kept():
    for count in (1, 2):
        with Recorder("a.npz") as rec:
            rec.add(BOXES[:count])
    assert (open_scene("a-1.npz").n, open_scene("a.npz").n) == (1, 2)


def test_it_is_light_and_survives_a_killed_game():
    game = """if True:
        import os, sys
        from cbench.scenarios import Recorder
        heavy = {"numba", "pandas", "pydantic", "rich", "scipy", "matplotlib", "ruamel"}
        print(heavy & set(sys.modules), flush=True)
        rec = Recorder("a.npz")
        for k in range(3):
            rec.add([[k, 0, 9, 9]])
        os._exit(0)
    """
    assert subprocess.check_output([sys.executable, "-c", game], text=True) == "set()\n"
    assert [frame[2] for frame in read("a.npz")] == [[[k, 0, 9, 9]] for k in range(3)]
    Path("a.npz.part").write_bytes(Path("a.npz.part").read_bytes()[:-5])
    assert len(read("a.npz.part")) == 2


def test_pygame_rects_sprites_and_groups():
    pygame = pytest.importorskip("pygame")
    sprites = [pygame.sprite.Sprite() for _ in range(3)]
    for k, sprite in enumerate(sprites):
        sprite.rect = pygame.Rect(10 * k, 5, 4, 2)
    group = pygame.sprite.Group(sprites)
    with Recorder("a.npz") as rec:
        rec.add(group)
        sprites[0].kill()
        rec.add([group, pygame.sprite.Group(sprites[1])])
        rec.add({"hero": sprites[2], "walls": [pygame.FRect(0.5, 0, 1, 1)]})
    first, second, third = read("a.npz")
    assert first[1:3] == ([0, 1, 2], [[0, 5, 4, 7], [10, 5, 14, 7], [20, 5, 24, 7]])
    assert second[1] == [1, 2]
    assert (third[1][0], third[2][1], third[3]) == (2, [0.5, 0, 1.5, 1], ["hero", "walls"])


def space_with(filters):
    pymunk = pytest.importorskip("pymunk")
    space = pymunk.Space()
    for given in filters:
        body = pymunk.Body(1, 1)
        shape = pymunk.Circle(body, 5)
        shape.filter = pymunk.ShapeFilter(**given)
        space.add(body, shape)
    return space


def test_a_pymunk_spaces_filters_become_layers():
    filters = [
        {"group": 1},
        {"group": 1},
        {"categories": 1, "mask": 2},
        {"categories": 2},
        {"categories": 4},
    ]
    space = space_with(filters)
    with Recorder("a.npz") as rec:
        rec.add(space)
    shapes = list(space.shapes)
    meant = [
        [i, j]
        for i, a in enumerate(shapes)
        for j, b in enumerate(shapes)
        if i < j and not a.filter.rejects_collision(b.filter)
    ]
    assert pairs_of("a.npz") == [meant]
    assert read("a.npz")[0][2][0] == [-5, -5, 5, 5]


def test_more_filters_than_layers_warn_and_lose_no_pair():
    space = space_with([{"group": k + 1} for k in range(70)])
    with Recorder("a.npz") as rec, pytest.warns(UserWarning, match="more than 64"):
        rec.add(space)
    assert len(pairs_of("a.npz")[0]) == 70 * 69 // 2


def test_collide_takes_numbers_and_warns_of_a_layer_that_never_came():
    with Recorder("a.npz", collide=[(0, 1)]) as rec:
        rec.add(BOXES[:2])
        rec.add(BOXES[:2], layers=[0, 1])
    assert pairs_of("a.npz") == [[], [[0, 1]]]
    with pytest.warns(match="names enemy,"), Recorder("b.npz", [("player", "enemy")]) as rec:
        rec.add({"player": (0, 0, 1, 1), "enemies": BOXES})
    with pytest.raises(InputError, match="List pairs"):
        Recorder("c.npz", collide=("player", "enemies"))


def test_a_sprite_may_stand_beside_groups_but_on_one_layer():
    pygame = pytest.importorskip("pygame")
    player, other = pygame.sprite.Sprite(), pygame.sprite.Sprite()
    player.rect, other.rect = pygame.Rect(0, 0, 2, 2), pygame.Rect(1, 1, 2, 2)
    everything = pygame.sprite.Group(player, other)
    with Recorder("a.npz") as rec:
        rec.add([player, everything])
        with pytest.raises(InputError, match="both 'player' and 'all'"):
            rec.add({"player": player, "all": everything})
    assert pairs_of("a.npz") == [[[0, 1]]]


def test_two_shapes_of_one_body_never_pair(cbench):
    pymunk = pytest.importorskip("pymunk")
    space, shapes = pymunk.Space(), []
    for number in range(60):
        body = pymunk.Body(1, 1)
        body.position = 100 * (number // 2), 0
        shapes.append(own := [pymunk.Circle(body, 5, (x, 0)) for x in (0, 1)])
        space.add(body, *own)
    with pytest.warns(UserWarning, match="one box each"), Recorder("bodies.npz") as recorder:
        recorder.add(space)
        recorder.add({"lone": shapes[0][0], "other": shapes[1][0].body})
    frames = [line.split(",")[0] for line in cbench("pairs bodies.npz").out.splitlines()[1:]]
    assert (frames.count("0"), frames.count("1")) == (23 * 4 + 2 + 6, 1)
