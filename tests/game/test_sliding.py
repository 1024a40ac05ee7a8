"""Move and slide does not tunnel, does not catch on seams, and gets out of walls."""

import random
from functools import partial
from itertools import pairwise, product
from types import SimpleNamespace

import pygame
import pytest
from helpers import exact_hits
from hypothesis import given, settings
from hypothesis import strategies as st

from cbench.core import InputError
from cbench.game import Space

HAIR = 1e-9
ROUNDING = 1e-5  # An overlap of this share of a tile counts as a touch in these small maps.
TILES = st.sampled_from([1, 16, 0.1, 1 / 3, 12.8])
SHARES = st.integers(-40, 40).map(lambda k: k / 8) | st.floats(-5, 5)
SIZES = st.sampled_from([1, 0.5, 2]) | st.floats(0.1, 2.5)


def space_of(places, tile):
    walls = [
        SimpleNamespace(box=tuple(tile * (k + edge) for edge in (0, 1) for k in place))
        for place in places
    ]
    space = Space({"walls": walls}, static="walls")
    space.update()
    return space, [wall.box for wall in walls]


def box_at(position, size, shrunk=0.0):
    low = [side + shrunk for side in position]
    return (*low, *(side + own - shrunk for side, own in zip(position, size, strict=True)))


@pytest.mark.parametrize("dims", [2, 3])
def test_from_any_start_it_ends_in_the_open_and_passes_through_nothing(dims):
    vectors = st.tuples(*[SHARES] * dims)

    @settings(max_examples=150)
    @given(
        st.lists(st.tuples(*[st.integers(-3, 3)] * dims), min_size=8, max_size=40, unique=True),
        TILES,
        vectors,
        st.tuples(*[SIZES] * dims),
        vectors,
    )
    def play(places, tile, start, size, move):
        space, walls = space_of(places, tile)
        start, size, move = ([tile * own for own in each] for each in (start, size, move))
        position, hits = space.slide(box_at(start, size), move)
        way = [start, *(hit.point for hit in hits), position]
        if exact_hits(box_at(start, size, ROUNDING * tile), [0] * dims, walls):
            way[0] = start = hits[0].point
        for here, there in pairwise([*way, position]):
            step = [b - a for a, b in zip(here, there, strict=True)]
            assert not exact_hits(box_at(here, size, ROUNDING * tile), step, walls)
        for axis in range(dims):
            if not any(hit.normal[axis] for hit in hits):
                assert position[axis] == pytest.approx(start[axis] + move[axis], abs=HAIR)

    play()


@settings(max_examples=150)
@given(TILES, st.integers(0, 1), st.sampled_from([-1, 1]), SHARES, SIZES, SHARES, st.randoms())
def test_it_is_pressed_along_a_row_of_tiles_and_never_caught(
    tile, along, side, start, size, speed, rng
):
    def in_axes(on_the_row, across):
        return (across, on_the_row) if along else (on_the_row, across)

    places = [in_axes(k, row) for k in range(-40, 40) for row in (-1, 0)]
    space, _ = space_of(rng.sample(places, len(places)), tile)
    size, speed = tile * size, tile * speed
    position = in_axes(tile * start, 2 * tile if side > 0 else -2 * tile - size)
    for frame in range(1, 6):
        position, hits = space.slide(box_at(position, [size] * 2), in_axes(speed, -2 * side * tile))
        assert position[along] == pytest.approx(tile * start + frame * speed, abs=HAIR)
        assert {hit.normal for hit in hits} == {in_axes(0, side)}


def test_it_stops_exactly_in_a_corner_and_names_all_that_it_touched():
    space, _ = space_of([(0, 2), (1, 2), (2, 2), (3, 1), (3, 0)], 16)
    position, hits = space.slide((8, 0, 18, 10), (1000, 1000))
    assert position == (38, 22)
    assert [(hit.thing.box[:2], hit.normal) for hit in hits] == [
        ((16, 32), (0, -1)),
        ((32, 32), (0, -1)),
        ((48, 16), (-1, 0)),
    ]


def test_deep_in_a_wall_it_takes_the_shortest_way_out_and_not_into_the_next_tile():
    space, _ = space_of([(x, y) for x in range(-9, 9) for y in range(3)], 16)
    position, (hit,) = space.slide((14, 17, 18, 21), (5, 0))
    assert (position, hit.normal, hit.t) == ((19, -4), (0, -1), 0)


def test_an_object_of_the_space_does_not_stop_itself():
    player = SimpleNamespace(box=(0, 0, 1, 1))
    space = Space([player])
    space.update()
    assert (space.slide(player, (5, 0)), space.boxcast(player, (5, 0))) == (((5, 0), []), None)
    player.rect = pygame.Rect(0, 0, 1, 1)
    assert space.slide(player.rect, (5, 0)) == ((5, 0), [])


ROOM = [(x, y) for x in range(9) for y in range(7) if x in (0, 8) or y in (0, 6)]


def test_from_just_inside_a_corner_it_is_pushed_back_into_the_room():
    position, hits = space_of(ROOM, 16)[0].slide((119, 87, 129, 97), (0, 0))
    assert (position, {hit.normal for hit in hits}) == ((118, 86), {(-1, 0), (0, -1)})


@pytest.mark.parametrize("seed", range(5))
def test_an_frect_that_rounds_its_place_stays_in_the_room_and_touches_nothing_falsely(seed):
    space, rng = space_of(ROOM, 16)[0], random.Random(seed)
    rect = pygame.FRect(60, 50, rng.uniform(3, 20), rng.uniform(3, 20))
    for _ in range(200):
        move = rng.choices([0, 0.3, -0.3, 70, -70], k=2)
        first = space.boxcast(rect, move)
        rect.topleft, hits = space.slide(rect, move)
        assert pygame.FRect(15.99, 15.99, 112.02, 80.02).contains(rect)
        assert all(pygame.Vector2(move).dot(hit.normal) < 0 for hit in filter(None, [first, *hits]))


def test_far_inside_solid_ground_it_still_gets_out():
    space, _ = space_of([(x, y) for x in range(-60, 60) for y in range(-40, 60)], 1)
    assert space.slide((0.25, 0.25, 0.75, 0.75), (0, 0)).position == (0.25, -40.5)


SIDES = (12.8, 0.1, 1 / 3, 7.3, 16, 33.33)
PRECISIONS = pytest.mark.parametrize(
    "make", [pygame.FRect, lambda x, y, w, h: (x, y, x + w, y + h)]
)


def tile_map(places, side, make):
    space = Space([make(x * side, y * side, side, side) for x, y in places])
    space.update()
    return space


@PRECISIONS
@pytest.mark.parametrize("side", SIDES)
def test_a_mover_as_wide_as_a_shaft_stands_in_it_and_falls_through_it(side, make):
    for column in range(-25, 25):
        places = [(x, y) for x in (column - 1, column + 1) for y in range(2, 12)]
        space, x = tile_map(places, side, make), column * side
        standing = space.slide(make(x, 5 * side, side, side), (0, 0))
        assert standing == (pytest.approx((x, 5 * side), rel=1e-6), [])
        for start, sideways in ((0, 0), (3, side / 3), (3, -side / 3)):
            position, hits = space.slide(make(x, start * side, side, side), (sideways, 8 * side))
            assert position == pytest.approx((x, (start + 8) * side), abs=1e-4 * side)
            assert all(hit.normal[1] == 0 for hit in hits)


@PRECISIONS
@pytest.mark.parametrize("side", SIDES)
def test_a_mover_walks_a_corridor_of_its_own_height_under_gravity(side, make):
    for row in range(-6, 30, 5):
        space = tile_map([(x, y) for x in range(40) for y in (row - 1, row + 1)], side, make)
        position = side, row * side
        for frame in range(1, 40):
            position, hits = space.slide(make(*position, side, side), (0.75 * side, side / 9))
            assert position == pytest.approx(
                ((1 + 0.75 * frame) * side, row * side), abs=side / 999
            )
            assert {hit.normal for hit in hits} == {(0, -1)}


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("out", [0.5, 3.5, 7.5])
@pytest.mark.parametrize("speed", [0.1, 5, 50])
def test_it_is_never_pushed_through_a_wall_that_it_backs_out_of(sign, out, speed):
    space = Space([(-1, -99, 1, 99)])
    space.update()
    low = 1 + out - 10 if sign > 0 else -1 - out
    assert sign * (space.slide((low, 0, low + 10, 10), (sign * speed, 0)).position[0] + 5) > 6


def test_gravity_does_not_take_a_sunken_mover_down_through_the_floor():
    space, _ = space_of([(x, y) for x in range(-9, 9) for y in range(3)], 16)
    assert space.slide((0, -12, 20, 20), (0, 9)).position == (0, -32)


@PRECISIONS
@pytest.mark.parametrize("side", SIDES)
@pytest.mark.parametrize("axis", [0, 1])
def test_a_hit_at_a_joint_has_the_normal_of_the_open_side(side, make, axis):
    def turned(across, along):
        return (along, across) if axis else (across, along)

    space = tile_map([turned(2, k) for k in range(-2, 30)], side, make)
    for joint, slope, sign in product(range(1, 25, 3), (-1, 1), (-1, 1)):
        face = (2.5 - sign / 2) * side
        start = turned(face - sign * side, (joint - slope) * side)
        end = turned(face + sign * side, (joint + slope) * side)
        assert space.raycast(start, end).normal == turned(-sign, 0)
        corner = turned(face - sign * side - (sign > 0) * side, (joint - slope) * side)
        move = turned(2 * sign * side, 2 * slope * side)
        assert space.boxcast(make(*corner, side, side), move).normal == turned(-sign, 0)


def platform_game():
    boxes = {"floor": (0, 100, 200, 110), "ledge": (40, 50, 80, 54), "coin": (52, 34, 56, 38)}
    space = Space({name: [SimpleNamespace(name=name, box=box)] for name, box in boxes.items()})
    space.update()
    return space


def met(result):
    return result.position, [(hit.thing.name, hit.response, hit.normal) for hit in result.hits]


@pytest.mark.parametrize(
    ("response", "position"),
    [("slide", (30, 92)), ("stop", (15, 92)), ("bounce", (30, 68)), ("pass", (30, 116))],
)
def test_each_response(response, position):
    result = platform_game().slide((10, 84, 18, 92), (20, 32), response=response)
    assert met(result) == (position, [("floor", response, (0, -1))])


BY_LAYER = {"ledge": "one-way", "coin": "pass"}


@pytest.mark.parametrize("response", [BY_LAYER, lambda thing: BY_LAYER.get(thing.name, "slide")])
def test_a_one_way_platform_is_solid_only_from_above(response):
    slide = partial(platform_game().slide, response=response)
    assert met(slide((50, 60, 58, 68), (0, -40))) == ((50, 20), [("coin", "pass", (0, 1))])
    landed = [("coin", "pass", (0, -1)), ("ledge", "one-way", (0, -1))]
    assert met(slide((50, 20, 58, 28), (0, 40))) == ((50, 42), landed)
    assert met(slide((50, 46, 58, 54), (0, 20))) == ((50, 66), [])
    assert met(slide((20, 48, 28, 56), (80, 0))) == ((100, 48), [])
    assert slide((70, 60, 78, 68), (0, -40), up=(0, 1)).position == (70, 54)


def test_what_a_mover_passes_through_does_not_push_it_out():
    result = platform_game().slide((50, 32, 58, 40), (1, 0), response=BY_LAYER)
    assert met(result) == ((51, 32), [("coin", "pass", (0, 0))])


def test_a_response_function_may_ignore_and_ask_but_not_remove():
    space = platform_game()
    falling = partial(space.slide, (50, 20, 58, 28), (0, 200))
    assert met(falling(response=lambda thing: space.query(thing.box) and None)) == ((50, 220), [])
    with pytest.raises(InputError, match="bounce"):
        falling(response="bounse")
    with pytest.raises(RuntimeError, match="after slide"):
        falling(response=space.removed)
