"""A game's own objects in and out, and no frame that waits for the compiler."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from cbench.core import InputError
from cbench.game import Space, contacts

pytestmark = pytest.mark.xdist_group("float64")


def thing(x, y, width=2, height=2):
    return SimpleNamespace(box=(x, y, x + width, y + height))


@pytest.fixture(params=["stand-in", "kernels", "changing over"])
def ready(request, monkeypatch):
    answers = iter([False] * {"stand-in": 999, "kernels": 0, "changing over": 2}[request.param])
    monkeypatch.setattr(contacts, "is_ready", lambda need: next(answers, True))


@pytest.mark.usefixtures("ready")
def test_contacts_begin_and_end_as_objects_come_and_go():
    ship, rock, other = thing(0, 0), thing(1, 1), thing(1, 2)
    rocks = [rock, other]
    space = Space({"rocks": rocks, "ship": [ship]}, collide=[("ship", "rocks")])
    space.update()
    assert sorted(map(str, space.began("ship"))) == sorted(map(str, [(ship, rock), (ship, other)]))
    rocks.remove(rock)
    space.update()
    assert (space.pairs(), space.began(), space.ended("ship", "rocks")) == (
        [(other, ship)],
        [],
        [(ship, rock)],
    )


@pytest.mark.usefixtures("ready")
def test_a_bullet_cannot_jump_a_wall():
    bullet, near, far = thing(0, 0, 1, 1), thing(9, -5, 1, 10), thing(13, -5, 1, 10)
    space = Space({"bullets": [bullet], "walls": [far, near]}, swept=True)
    space.update()
    bullet.box = 16, 0, 17, 1
    space.update()
    assert space.impacts("bullets") == [(bullet, near, 0.5), (bullet, far, 0.75)]
    assert space.query((0, 0, 8, 1)) == []


@pytest.mark.usefixtures("ready")
def test_questions_search_the_layers_that_are_named():
    wall, enemy, coin = thing(4, 0), thing(8, 0), thing(0, 9)
    space = Space({"walls": [wall], "enemies": [enemy], "coins": [coin], "none": []}, collide=[])
    space.update()
    assert space.raycast((0, 1), (16, 1)) == (wall, 0.25, (4, 1))
    assert space.raycast((0, 1), (16, 1), ["coins", "enemies"]).thing is enemy
    assert space.raycast((0, 1), (16, 1), "none") is None
    assert space.nearest((0, 0), 5, ["coins", "enemies"]) == [enemy, coin]
    assert (space.within((0, 0), 8), space.query((0, 0, 9, 9), "coins")) == ([wall, enemy], [coin])
    with pytest.raises(InputError, match="Did you mean 'walls'"):
        space.nearest((0, 0), layers="wall")


def test_an_empty_space_answers_nothing():
    space = Space([])
    space.update()
    assert (space.pairs(), space.nearest((0, 0)), space.raycast((0, 0), (1, 1))) == ([], [], None)


@pytest.mark.parametrize(
    ("layers", "words"),
    [
        ([SimpleNamespace(rect=(1, 1, 5, 5))], "corners or a corner and a size"),
        ([SimpleNamespace()], "cannot find the box"),
        ({"a": iter([])}, "read in every frame"),
        ({"a": thing(0, 0)}, "Give a list"),
    ],
)
def test_what_would_be_misread_is_refused(layers, words):
    with pytest.raises(InputError, match=words):
        Space(layers).update()


def test_layers_may_be_numbers():
    space = Space({0: [a := thing(0, 0)], 1: [b := thing(1, 1)]})
    space.update()
    assert [space.query((0, 0, 9, 9), layer) for layer in (0, 1)] == [[a], [b]]


GAME = """
import sys
import numpy as np
from cbench.core import Frame
from cbench.game import Contacts, warm
assert not {"pandas", "matplotlib", "scipy", "click", "numba"} & set(sys.modules)
from numba.core import event

contacts, frame, shares = Contacts("brute", swept=True), Frame([[0, 0, 2, 2], [1, 1, 3, 3]]), []
with event.install_recorder("numba:compile") as compiles:
    assert (contacts.step(frame).began.tolist(), contacts.ready) == ([[0, 1]], False)
    if sys.argv[1:]:
        warm(shares.append, "brute")
        assert (contacts.step(frame).began.tolist(), contacts.ready) == ([], True)
        assert contacts.index.raycast([[9, 1]], [[1, 1]])[0] == [1]
        locked = np.frombuffer(frame.boxes.tobytes()).reshape(2, 4)
        for boxes in (locked, np.empty((0, 6), "f4"), locked.astype("f4")):
            ids = np.frombuffer(np.arange(len(boxes)).tobytes(), int)
            assert len(contacts.step(Frame(boxes, ids)).pairs) == len(boxes) // 2
        assert shares == sorted(shares) and shares[-1] == 1
begun = [e.data["dispatcher"] for _, e in compiles.buffer if e.is_start]
compiled = [k for k in begun if k.stats.cache_path and k.signatures and not k.stats.cache_hits]
assert not compiled, compiled
"""


def test_games_that_share_a_cold_cache_are_right_at_once_and_compile_elsewhere(write, tmp_path):
    command, env = (
        [sys.executable, write("play.py", GAME)],
        os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    games = [subprocess.Popen([*command, *more], env=env) for more in (["warm"], ["warm"], [])]
    assert [game.wait() for game in games] == [0, 0, 0]
