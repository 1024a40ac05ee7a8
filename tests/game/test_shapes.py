"""A space of circles mixed with boxes, in worlds that do and do not wrap."""

import copy
import math
import pickle
import random
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pygame
import pytest
from exact_shapes import WORLDS, Thing, any_shape, first_touch, gap, moved, periods_of

from cbench.core import Frame, InputError, LimitError
from cbench.game import Contacts, Space

pytestmark = pytest.mark.xdist_group("float64")
every_world = pytest.mark.parametrize("world", WORLDS)
SCREEN = {"world": pygame.Rect(0, 0, 800, 600), "wrap": True}
HAIR = 1e-8


def ball(x, y, radius):
    return SimpleNamespace(center=(x, y), radius=radius)


def wall(*corners):
    return SimpleNamespace(box=corners)


def updated(things, **settings):
    space = Space(things, **settings)
    space.update()
    return space


def scene(world, rng, count, whole=False, **settings):
    layers = {
        name: [Thing(f"{name} {k}", *any_shape(rng, world, whole)) for k in range(count)]
        for name in ("walls", "movers")
    }
    corners, wrap = WORLDS[world]
    return updated(layers, static="walls", world=corners, wrap=wrap, **settings), layers


def is_at(point, wanted, world):
    """Whether it is that point's copy in the world."""
    corners, wrap = WORLDS[world]
    is_inside = all(corners[k] <= point[k] <= corners[len(wrap) + k] for k in np.flatnonzero(wrap))
    return is_inside and gap((point * 2, 0), (wanted * 2, 0), periods_of(world)) < HAIR


@every_world
def test_pairs_and_neighbours_are_exact_through_every_change(world):
    rng, periods = random.Random(1), periods_of(world)
    space, layers = scene(world, rng, 25, whole=True)
    for turn in range(60):
        name = rng.choice(list(layers))
        layers[name].append(Thing(turn, *any_shape(rng, world, whole=True)))
        space.added(layers[name][-1], name)
        space.removed(layers[name].pop(rng.randrange(len(layers[name]))))
        changed = rng.choice(layers[name])
        changed.place(*any_shape(rng, world, whole=True))
        space.moved(changed)
        things = layers["walls"] + layers["movers"]
        probe = Thing("probe", *any_shape(rng, world, whole=True))
        assert space.query(probe) == [
            own for own in things if gap(own.shape, probe.shape, periods) <= 0
        ]
        away = {own: max(gap(own.shape, (probe.position * 2, 0), periods), 0) for own in things}
        assert space.within(probe.position, 4) == [own for own in things if away[own] <= 4]
        assert space.nearest(probe.position, 3) == sorted(things, key=away.get)[:3]
        if turn % 15 == 0:
            space.update()
            assert space.pairs() == [
                (a, b)
                for a, b in combinations(things, 2)
                if b in layers["movers"] and gap(a.shape, b.shape, periods) <= 0
            ]


@every_world
def test_rays_and_casts_hit_where_a_search_finds_the_first_touch(world):
    rng, periods, hits_seen = random.Random(2), periods_of(world), 0
    space, layers = scene(world, rng, 2 if world == "tiny" else 8)
    things = layers["walls"] + layers["movers"]
    for _ in range(20):
        mover = Thing("mover", *any_shape(rng, world))
        move = [rng.uniform(-1, 1) * rng.choice([10, 3 * own or 40]) for own in periods]
        start, end = (mover.position * 2, 0), moved((mover.position * 2, 0), move)
        times = {own: first_touch(start, end, own.shape, own.shape, periods) for own in things}
        hits = space.raycast_all(mover.position, end[0][: len(move)])
        assert [hit.thing for hit in hits] == sorted(
            (own for own in things if times[own] is not None), key=times.get
        )
        for hit in hits:
            check_hit(hit, times[hit.thing], start, move, world)
        hits_seen += len(hits)
        end = moved(mover.shape, move)
        for own in things:
            time = first_touch(mover.shape, end, own.shape, own.shape, periods)
            hit = space.boxcast(
                mover, move, exclude=[other for other in things if other is not own]
            )
            assert (hit is None) == (time is None)
            if hit:
                check_hit(hit, time, mover.shape, move, world)
    assert hits_seen


def check_hit(hit, time, start, move, world):
    assert hit.t == pytest.approx(time, abs=HAIR)
    there = moved(start, move, hit.t)
    assert is_at(hit.point, there[0][: len(move)], world)
    if time == 0:
        assert not any(hit.normal)
    else:  # Only along the true normal does the gap grow as fast as the mover goes.
        away = gap(moved(there, hit.normal, 1e-4), hit.thing.shape, periods_of(world))
        assert away == pytest.approx(1e-4, rel=1e-6)


@pytest.mark.parametrize(
    ("world", "strategy"), [*((world, "auto") for world in WORLDS), ("torus", "brute")]
)
def test_swept_shapes_first_touch_when_a_search_says(world, strategy):
    rng, periods = random.Random(3), periods_of(world)
    space, layers = scene(world, rng, 7, swept=True, strategy=strategy)
    for frame in range(3):
        things = layers["walls"] + layers["movers"]
        starts, ends = ({own: own.shape for own in things} for _ in range(2))
        for own in layers["movers"]:
            move = [rng.uniform(-0.45, 0.45) * (period or 30) for period in periods]
            core, radius = moved(own.shape, move)
            ends[own] = core, radius * rng.uniform(0.5, 2)
            own.place(*moved(ends[own], periods, rng.randint(-1, 1)))
        newcomer = layers["movers"][frame] = Thing("new", *any_shape(rng, world))
        space.update()
        wanted = {}
        for a, b in combinations(layers["walls"] + layers["movers"], 2):
            if newcomer in (a, b):
                wanted[a, b] = 1 if gap(a.shape, b.shape, periods) <= 0 else None
            elif b in layers["movers"]:
                wanted[a, b] = first_touch(starts[a], ends[a], starts[b], ends[b], periods)
        wanted = {pair: time for pair, time in wanted.items() if time is not None}
        assert {(a, b): t for a, b, t in space.impacts()} == pytest.approx(wanted, abs=HAIR)


@every_world
def test_a_slide_ends_in_the_open_and_passes_through_nothing(world):
    rng, periods = random.Random(4), periods_of(world)
    for turn in range(40):
        space, layers = scene(world, rng, 1 if world == "tiny" else 10, whole=turn % 2)
        mover = Thing("mover", *any_shape(rng, world, whole=turn % 2))
        dims, walls = len(periods), layers["walls"]

        def deepest(position, mover=mover, walls=walls):
            shape = moved(mover.shape, np.subtract(position, mover.position))
            return min(gap(shape, own.shape, periods) for own in walls)

        position, hits = space.slide(mover, [0] * dims, "walls")
        if hits and not any(hits[0].normal):
            assert world == "tiny"
            continue
        for _ in range(5):
            mover.place(*moved(mover.shape, np.subtract(position, mover.position).tolist()))
            assert deepest(position) > -HAIR
            move = [rng.choice([0, 1, 1]) * rng.uniform(-14, 14) for _ in periods]
            position, hits = space.slide(mover, move, "walls")
            if not hits:
                assert is_at(position, tuple(np.add(mover.position, move)), world)
            if not any(periods):
                way = np.array([mover.position, *(hit.point for hit in hits), position])
                for share in np.linspace(0, 1, 8):
                    assert min(map(deepest, way[:-1] + share * np.diff(way, axis=0))) > -HAIR


@pytest.mark.parametrize("tile", [16, 0.1, 1 / 3])
@pytest.mark.parametrize("wraps", [False, True])
@pytest.mark.parametrize("is_round", [False, True])
def test_a_mover_is_pressed_along_a_row_of_tiles_and_never_caught(tile, wraps, is_round):
    floor = [wall(k * tile, 2 * tile, (k + 1) * tile, 3 * tile) for k in range(9 if wraps else 40)]
    space = updated(floor, world=(0, 0, 9 * tile, 9 * tile), wrap=(wraps, False))
    x, y, size = tile, 1.6 * tile, 0.4 * tile
    for frame in range(1, 100):
        mover = ball(x, y, size) if is_round else (x, y, x + size, y + size)
        (x, y), hits = space.slide(mover, (0.25 * tile, tile))
        laps = (x / tile - 1 - 0.25 * frame) / 9
        assert (laps, y) == pytest.approx((round(laps) * wraps, 1.6 * tile), abs=HAIR)
        assert {hit.normal for hit in hits} == {(0, -1)}


def test_a_ball_slides_round_a_pillar_and_stops_between_two():
    position, (hit,) = updated([ball(0, 0, 4)]).slide(ball(-14, 3, 1), (15, 0))
    assert (*hit.point, *hit.normal) == pytest.approx((-4, 3, -0.8, 0.6))
    assert position == pytest.approx((-4 + 1.8, 3 + 2.4))
    space, roller = updated([ball(0, 3, 4), ball(0, -3, 4)]), ball(-14, 1, 1)
    for _ in range(6):
        roller.center = space.slide(roller, (99, 0)).position
    assert roller.center == pytest.approx((-4, 0), abs=HAIR)


def test_a_ball_is_pushed_out_the_shortest_way():
    position, (hit,) = updated([ball(0, 0, 8)]).slide(ball(3, 4, 2), (0, 0))
    assert (*position, *hit.normal, hit.t) == pytest.approx((6, 8, 0.6, 0.8, 0))
    position, hits = updated([ball(0, 3, 4), ball(0, -3, 4)]).slide(ball(-3.9, 0, 1), (0, 0))
    assert (math.dist(position, (-4, 0)) < 0.01, len(hits)) == (True, 2)


def test_a_ball_that_keeps_its_place_in_floats_is_never_taken_to_be_inside():
    space, rng = updated([ball(500, 300, 90)]), random.Random(5)
    roller = ball(400, 300, 10)
    for _ in range(100):
        move = np.subtract((500, 300), roller.center) / 9 + [rng.uniform(-3, 3) for _ in "xy"]
        assert any(space.boxcast(roller, move).normal)
        roller.center = np.float32(space.slide(roller, move).position)


def test_a_ray_that_only_touches_a_circle_hits_it_and_a_cast_does_not():
    space = updated([rock := ball(10, 5, 5)])
    assert space.raycast((0, 0), (20, 0)) == (rock, 0.5, (10, 0))
    assert space.raycast((5, 5), (6, 5)).normal == (-1, 0)
    assert space.raycast((5, 5), (4, 5)).normal == (0, 0)
    assert space.raycast((0, 5), (1e200, 5)).point == pytest.approx((5, 5))
    assert space.boxcast(ball(0, -1, 1), (20, 0)) is space.boxcast(ball(4, 5, 1), (-1, 0)) is None
    speck = updated([ball(1e6, 0, 1e-3)])
    assert speck.raycast((0, 0.999e-3), (2e6, 0.999e-3))
    assert not speck.raycast((0, 0), (2e6, 2.002e-3))


@pytest.mark.parametrize(
    "circle",
    [
        SimpleNamespace(centre=[3, 4], radius=5),
        SimpleNamespace(center=np.array([3, 4], np.float32), radius=np.int64(5)),
        SimpleNamespace(position=pygame.Vector2(3, 4), radius=5.0, rect=None),
        SimpleNamespace(pos=(3, 4), radius=5),
        SimpleNamespace(x=3, y=4, radius=5),
        SimpleNamespace(center=(3, 4), radius=5, right=(8, 4), bottom=(3, 9)),
    ],
)
def test_a_circle_is_read_as_games_write_it(circle):
    space = updated([circle])
    assert (space.query((0, 0, 0, 0)), space.query((-1, -1, -0.01, 0))) == ([circle], [])


def test_a_sprite_with_a_rect_is_a_box_unless_the_space_is_told():
    sprites = [SimpleNamespace(rect=pygame.Rect(k, k, 10, 10), radius=5) for k in (0, 9)]
    assert len(updated(sprites).pairs()) == 1
    space = updated(sprites, circle=lambda own: (own.rect.center, own.radius))
    assert (space.pairs(), space.query(sprites[0])) == ([], sprites[:1])
    assert space.slide(sprites[0], (-1, 0)).position == (4, 5)
    assert len(updated(sprites, circle=lambda own: None).pairs()) == 1


@pytest.mark.parametrize(
    ("thing", "settings", "words"),
    [
        (ball(0, 0, -1), {}, "a number from 0 up"),
        (ball(0, math.nan, 1), {}, "2 or 3 numbers"),
        (ball(0, 1e200, 1), {}, "within 1e"),
        (ball(0, 0, "3"), {}, "the radius of namespace"),
        (SimpleNamespace(center="12", radius=1), {}, "2 or 3 numbers"),
        (SimpleNamespace(radius=1), {}, "no centre"),
        (SimpleNamespace(position=(0, 0)), {}, "or a `radius`"),
        (ball(0, 0, 1), {"circle": lambda own: (0, 0, 1)}, "the centre and the radius"),
        (ball(0, 0, 1), {"circle": True}, "Give a function"),
        (ball(0, 0, 1), {"wrap": True}, "wrap needs a world"),
        (ball(0, 0, 1), {"world": (800, 600), "wrap": True}, "0, 0, 800, 600"),
        (ball(0, 0, 1), {"world": (0, 0, 8, 6), "wrap": "x"}, "True or False"),
        (ball(0, 0, 1), {"world": (0, 0, 0, 6), "wrap": True}, "length"),
        (ball(0, 0, 1), {"world": (0, 0, 0, 6, 6, 6), "wrap": True}, "2D, in a 3D world"),
    ],
)
def test_a_bad_circle_or_world_is_named(thing, settings, words):
    with pytest.raises(InputError, match=words):
        updated([thing], **settings)


def test_a_ray_may_hit_a_circle_only_on_a_later_lap():
    space = updated([rock := ball(400, 300, 10)], **SCREEN)
    # It begins in a corner of the rock's bounds, and leads away from the rock.
    (hit,) = space.raycast_all((409, 309), (409 + 3 * 791, 309 + 3 * 591))
    assert (0.3 < hit.t < 1 / 3, math.dist(hit.point, rock.center)) == (True, pytest.approx(10))
    with pytest.raises(LimitError, match="round the world"):
        space.raycast((0, 0), (1e9, 1))


def test_in_a_world_with_no_room_a_mover_stays_where_it_is():
    space = updated([solid := wall(0, 0, 800, 600)], **SCREEN)
    for mover in (wall(5, 5, 6, 6), ball(5, 5, 1)):
        assert space.slide(mover, (9, 9)) == ((5, 5), [(solid, 0, (5, 5))])
        assert space.boxcast(mover, (9, 9)).normal == (0, 0)


@pytest.mark.parametrize("swept", [False, True])
def test_an_empty_world_in_3d_can_be_filled_later(swept):
    things = []
    space = updated(things, world=(0, 0, 0, 9, 9, 9), wrap=True, swept=swept)
    things += [SimpleNamespace(x=x, y=0, z=0, radius=1) for x in (0.5, 8)]
    space.update()
    assert space.began() == [tuple(things)]
    things.clear()
    space.update()
    assert len(space.ended()) == 1


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
@pytest.mark.parametrize("world", ["open", "torus"])
def test_a_copy_keeps_its_circles_and_its_world(world, copied):
    space, _ = scene(world, random.Random(6), 20, swept=True)
    told = []
    for own in (copied(space), space):
        for thing in own.layers["movers"]:
            thing.place(*moved(thing.shape, (7, -5)))
        own.update()
        told.append(repr([own.impacts(), own.ended(), own.raycast_all((0, 0), (90, 50))]))
    assert told[0] == told[1]


@pytest.mark.parametrize("strategy", ["auto", "brute"])
@pytest.mark.parametrize("swept", [False, True])
def test_contacts_begin_and_end_across_the_seam(strategy, swept):
    contacts, world = Contacts(strategy, swept), {"world": [0, 0, 100, 100], "wrap": True}
    post = [50, 0, 51, 9]
    contacts.step(Frame([[96, 0, 98, 2], [1, 0, 2, 9], post], **world))
    step = contacts.step(Frame([[0, 0, 2, 2], [101, 0, 102, 9], post], **world))
    assert step.began.tolist() == [[0, 1]]
    assert not swept or step.times.tolist() == [0.75]
    assert contacts.step(Frame([], **world)).ended.tolist() == [[0, 1]]
