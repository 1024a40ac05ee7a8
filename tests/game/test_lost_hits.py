"""What ordinary game code does to a `Space`, `Contacts` or `Circles`, under default settings."""

import math
import pickle
import random
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT
from pygame import Rect
from pygame.sprite import Group, Sprite

from cbench.core import Frame, InputError
from cbench.game import Circles, Contacts, Space


class Thing:
    def __init__(self, x, y=0, size=4):
        self.box = x, y, x + size, y + size


def sprite_at(x, *groups):
    made = Sprite(*groups)
    made.rect = Rect(x, 0, 10, 10)
    return made


def updated(*arguments, **settings):
    space = Space(*arguments, **settings)
    space.update()
    return space


@pytest.mark.parametrize("swept", [False, True])
@pytest.mark.parametrize("kind", [list, Group, dict.fromkeys])
def test_a_static_layer_follows_its_collection(kind, swept):
    rng, player = random.Random(1), sprite_at(0)
    player.rect.w = 200
    present = [sprite_at(rng.randrange(600)) for _ in range(150)]
    coins = kind(present)
    space = updated({"coins": coins, "player": player}, static="coins", swept=swept)
    for _ in range(60):
        place, new = rng.randrange(len(present)), sprite_at(rng.randrange(600))
        match rng.randrange(3):
            case 0:
                del present[place]
            case 1:
                present.append(new)
            case 2:
                present[place] = new
        coins.empty() if kind is Group else coins.clear()
        {list: list.extend, Group: Group.add}.get(kind, dict.update)(coins, kind(present))
        space.update()
        wanted = [coin for coin in present if coin.rect.x <= 200]
        assert [coin for coin, _ in space.pairs("coins", "player")] == wanted
        assert space.query(player.rect, "coins") == wanted


@pytest.mark.parametrize("round_ones", [False, True])
def test_a_path_begins_where_an_object_was_added_and_a_teleport_has_none(round_ones):
    def put(x):
        if round_ones:
            bullet.position = x + 2, 2
        else:
            bullet.box = x, 0, x + 4, 4

    bullet, wall, bullets = Thing(0), Thing(200), []
    if round_ones:
        del bullet.box
        bullet.radius = 2
    space = updated({"bullets": bullets, "walls": [wall]}, static="walls", swept=True)
    put(0)
    bullets.append(bullet)
    space.added(bullet, "bullets")
    put(392)
    space = pickle.loads(pickle.dumps(space))
    (bullet,), (wall,) = space.layers.values()
    space.update()
    assert space.impacts() == [(bullet, wall, pytest.approx(0.5))]
    put(0)
    space.teleported(bullet)
    space.update()
    assert space.impacts() == []
    space.removed(bullet)
    put(500)
    space.added(bullet, "bullets")
    space.update()
    assert space.impacts() == []
    put(0)
    space.update()
    assert len(space.impacts()) == 1


def test_a_pooled_bullet_that_comes_back_on_its_target_begins_again():
    bullet, enemy = Thing(0), Thing(2)
    space = updated([bullet, enemy], swept=True)
    space.removed(bullet)
    space.added(bullet)
    space.update()
    assert space.began() == space.ended() == [(bullet, enemy)]
    space.update()
    assert space.began() == []


@pytest.mark.slow
def test_many_long_jumps_over_many_tiles_are_within_the_limits():
    rng = np.random.default_rng(1)
    tiles = [Thing(40 * x, 40 * y, 2) for x in range(250) for y in range(200)]
    movers = [Thing(*place, 1) for place in rng.uniform(0, 2000, (5000, 2)).tolist()]
    space = updated(
        {"tiles": tiles, "movers": movers}, [("tiles", "movers")], static="tiles", swept=True
    )
    for mover, place in zip(movers, rng.uniform(7000, 9000, (5000, 2)).tolist(), strict=True):
        mover.box = Thing(*place, 1).box
    space.update()
    assert 50_000 < len(space.impacts()) < 500_000


@pytest.mark.parametrize("fault", ["nan", "twice", "static nan", "interrupt"])
def test_after_an_error_a_space_is_as_it_was(fault):
    bullet, wall, spare = Thing(0), Thing(200), Thing(900)
    layers = {"bullets": [bullet], "others": [spare], "walls": [wall]}
    space = updated(layers, static="walls", swept=True)
    bullet.box, bad = Thing(5000).box, Thing(math.nan)
    if fault == "interrupt":
        bad = type("Interrupting", (), {"box": property(lambda _: sys.exit())})()
    home = layers["walls" if fault == "static nan" else "others"]
    home.append(bullet if fault == "twice" else bad)
    with pytest.raises((InputError, SystemExit)):
        space.update()
    assert space.query((0, 0, 999, 9)) == [bullet, spare, wall]
    home.pop()
    bullet.box = Thing(392).box
    space.update()
    assert space.impacts() == [(bullet, wall, 0.5)]


@pytest.mark.parametrize("box", [(0, 0, math.nan, 1), np.array([0, 0, math.nan, 1]), (5, 0, 1, 1)])
def test_an_error_names_the_object(box):
    bad = type("Goblin", (), {"box": box, "__repr__": lambda _: "<Goblin Bob>"})()
    with pytest.raises(InputError, match=r"'enemies': <Goblin Bob> has .* item 2 of"):
        updated({"enemies": [Thing(0), Thing(1), bad]})


def test_exclude_understands_rects_and_groups_or_raises():
    friends, foes = Group(), Group()
    me, friend, foe = sprite_at(0), sprite_at(1, friends), sprite_at(2, foes)
    me.hitbox = me.rect.inflate(-2, -2)
    space, area = updated([me, friend, foe]), Rect(0, 0, 50, 50)
    assert (
        space.query(area, exclude=me.rect) == space.query(area, exclude=me.hitbox) == [friend, foe]
    )
    assert space.query(area, exclude=[friends, foes]) == [me]
    assert space.nearest((0, 0), 3, exclude=(own for own in (friends, me.rect))) == [foe]
    assert space.query(area, exclude=[Group(), sprite_at(0), None]) == [me, friend, foe]
    me.rect.x = 999
    assert space.raycast((-5, 5), (50, 5), exclude=me.rect).thing is friend
    for nothing in (me.rect.copy(), (0, 0, 10, 10), "default", 7, [friends, "foes"], print):
        with pytest.raises(InputError, match="exclude= holds"):
            space.query(area, exclude=nothing)


def test_contacts_refuse_to_lose_a_row_without_ids():
    contacts, boxes = Contacts(swept=True), [[0, 0, 1, 1], [50, 0, 51, 1], [99, 0, 100, 1]]
    contacts.step(Frame(boxes))
    with pytest.raises(InputError, match=r"ids=ids"):
        contacts.step(Frame(boxes[1:]))
    assert len(contacts.step(Frame(boxes[1:], ids=[1, 2])).pairs) == 0
    assert len(contacts.step(Frame([])).pairs) == 0


@pytest.mark.parametrize("strategy", ["auto", "grid"])
def test_a_cutoff_of_over_half_the_world_is_refused(strategy):
    circles, given = Circles(strategy), {"world": [0, 0, 10, 99], "wrap": True}
    assert len(circles.step([(0, 0), (5, 0)], 2.5, **given).pairs) == 1
    with pytest.raises(InputError, match="nearest_copy=True"):
        circles.step([(0, 0), (5, 0)], 2.6, **given)
    assert len(circles.step([(0, 0), (5, 0)], 2.6, **given, nearest_copy=True).pairs) == 1


def test_a_game_that_an_earlier_release_saved_goes_on():
    ball, space, contacts = pickle.loads((ROOT / "tests/formats/3/saved-game.pickle").read_bytes())
    (coin,), (wall,) = space.layers["coins"], space.layers["walls"]
    ball.position = 14, 0
    space.update()
    assert space.began() == [(ball, wall)]
    assert space.impacts() == [(ball, coin, 0), (ball, wall, 0.5)]
    assert contacts.step(Frame([[0, 0, 1, 1], [5, 5, 6, 6]], [9, 7])).ended.tolist() == [[7, 9]]


def test_a_pickle_of_a_later_release_is_refused():
    state = updated([Thing(0)]).__getstate__() | {"version": 99}
    with pytest.raises(InputError, match="Upgrade cbench"):
        Space.__new__(Space).__setstate__(state)


def tile(*corners, **more):
    return SimpleNamespace(box=np.float32(corners).tolist(), **more)


def tile_at(column, row, size):
    """As an FRect has it: the corner and the size are each rounded, and then added."""
    left, top, side = np.float32([column * size, row * size, size])
    return tile(left, top, left + side, top + side)


def test_a_static_object_that_comes_and_goes_between_updates():
    coins = [tile(20 * k, 0, 20 * k + 9, 9) for k in range(5)]
    space = Space({"coins": coins}, static="coins")
    space.update()
    space.added(drop := tile(200, 0, 209, 9), "coins")
    space.removed(coins[-1])
    coins[-1].box = [500, 0, 509, 9]
    space.update()
    assert space.query(drop.box) == []
    assert space.query((500, 0, 501, 1)) == [coins[-1]]


@pytest.mark.parametrize("size", [12.8, 0.1, 1 / 3])
def test_a_circle_slides_down_a_shaft_of_its_own_width(size):
    for column in range(40):
        space = Space([tile_at(column + side, row, size) for side in (0, 2) for row in range(20)])
        space.update()
        ball = SimpleNamespace(position=((column + 1.5) * size, 10.5 * size), radius=size / 2)
        assert space.slide(ball, (0, size)).position[1] == pytest.approx(11.5 * size)


@pytest.mark.parametrize("size", [12.8, 0.1, 1 / 3])
@pytest.mark.parametrize("tilt", [0, 0.01])
def test_no_ray_slips_between_rounded_tiles(size, tilt):
    space = Space([tile_at(column, 5, size) for column in range(100)])
    space.update()
    for seam in range(1, 100):
        hit = space.raycast(((seam - tilt) * size, 0), ((seam + tilt) * size, 10 * size))
        assert (hit.t, hit.normal) == (pytest.approx(0.5, abs=0.01), (0, -1))


def test_an_object_that_only_refers_to_a_box_is_not_its_owner():
    player = SimpleNamespace(hitbox=[1, 1, 8, 8])
    chaser = SimpleNamespace(hitbox=[7, 20, 9, 29], target=player.hitbox)
    space = Space([player, chaser], box=lambda thing: thing.hitbox)
    space.update()
    assert space.query((0, 0, 30, 30), exclude=player.hitbox) == [chaser]
    assert space.slide(player.hitbox, (1, 0)) == ((2, 1), [])
