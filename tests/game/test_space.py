"""A game's own objects in and out."""

import subprocess
import sys
from types import SimpleNamespace

import pytest

from cbench.core import InputError
from cbench.game import Space

pytestmark = pytest.mark.xdist_group("float64")


def thing(x, y, width=2, height=2):
    return SimpleNamespace(box=(x, y, x + width, y + height))


@pytest.fixture(params=["auto", "brute"])
def strategy(request):
    return request.param


def test_contacts_begin_and_end_as_objects_come_and_go(strategy):
    ship, rock, other = thing(0, 0), thing(1, 1), thing(1, 2)
    rocks = [rock, other]
    space = Space({"rocks": rocks, "ship": [ship]}, collide=[("ship", "rocks")], strategy=strategy)
    space.update()
    assert sorted(map(str, space.began("ship"))) == sorted(map(str, [(ship, rock), (ship, other)]))
    rocks.remove(rock)
    space.update()
    assert (space.pairs(), space.began(), space.ended("ship", "rocks")) == (
        [(other, ship)],
        [],
        [(ship, rock)],
    )


def test_a_bullet_cannot_jump_a_wall(strategy):
    bullet, near, far = thing(0, 0, 1, 1), thing(9, -5, 1, 10), thing(13, -5, 1, 10)
    space = Space({"bullets": [bullet], "walls": [far, near]}, swept=True, strategy=strategy)
    space.update()
    bullet.box = 16, 0, 17, 1
    space.update()
    assert space.impacts("bullets") == [(bullet, near, 0.5), (bullet, far, 0.75)]
    assert space.query((0, 0, 8, 1)) == []


def test_questions_search_the_layers_that_are_named(strategy):
    wall, enemy, coin = thing(4, 0), thing(8, 0), thing(0, 9)
    space = Space(
        {"walls": [wall], "enemies": [enemy], "coins": [coin], "none": []},
        collide=[],
        strategy=strategy,
    )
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
        ({"a": 7}, "Give a list"),
    ],
)
def test_what_would_be_misread_is_refused(layers, words):
    with pytest.raises(InputError, match=words):
        Space(layers).update()


def test_layers_may_be_numbers():
    space = Space({0: [a := thing(0, 0)], 1: [b := thing(1, 1)]})
    space.update()
    assert [space.query((0, 0, 9, 9), layer) for layer in (0, 1)] == [[a], [b]]


def test_a_bad_setting_raises_at_once():
    with pytest.raises(InputError, match="threads cannot be"):
        Space([], strategy="auto:threads=0")


GAME = """
import sys
from types import SimpleNamespace as Thing
from cbench.game import Contacts, Space, warm

shares = []
warm(shares.append)
assert shares == [1] and Contacts().index
for swept in (False, True):
    things = [Thing(box=(x, 0, x + 1, 1)) for x in range(3000)]
    space = Space(things, swept=swept)
    space.update()
    assert len(space.began()) == 2999
    assert space.query((-1, 0, 0, 0)) == space.within((0, 0), 0.5) == space.nearest((0, 0))
    assert space.raycast((-1, 0), (1, 0)).thing is things[0]
assert not {"pandas", "matplotlib", "scipy", "click", "numba"} & set(sys.modules)
"""


def test_a_game_with_the_default_strategy_never_loads_numba():
    subprocess.run([sys.executable, "-P", "-c", GAME], check=True)


WARMED = """
import numpy as np
from numba.core import event
from cbench.core import Frame
from cbench.game import Contacts, warm

shares = []
warm(shares.append, "brute")
assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == 1
locked = np.frombuffer(np.array([0.0, 0, 2, 2, 1, 1, 3, 3]).tobytes()).reshape(2, 4)
with event.install_recorder("numba:compiler_lock") as loads:
    for swept in (False, True):
        contacts = Contacts("brute", swept)
        assert contacts.step(Frame(locked)).began.tolist() == [[0, 1]]
        assert contacts.index.raycast([[9, 1]], [[1, 1]])[0] == [1]
        assert contacts.index.nearest([[9, 1]])[0] == [[1]]
assert not loads.buffer
"""


@pytest.mark.slow
def test_a_classic_that_was_warmed_loads_nothing_more():
    subprocess.run([sys.executable, "-P", "-c", WARMED], check=True)
