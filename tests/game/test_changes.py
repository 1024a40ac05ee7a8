"""A space that is changed one object at a time, copied, and shared, against plain loops."""

import copy
import math
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import pytest
from helpers import exact_hits

from cbench.core import InputError
from cbench.game import Space


class Thing:
    def __init__(self, name, box):
        self.name, self.box = name, box

    def __repr__(self):
        return str(self.name)


def any_box(rng, dims, span):
    """Whole numbers make many ties."""
    low = [rng.randrange(span) for _ in range(dims)]
    return (*low, *(side + rng.choice([0, 2, 2, 5]) for side in low))


def gap(box, other):
    dims = len(box) // 2
    gaps = (max(box[k] - other[dims + k], other[k] - box[dims + k], 0) for k in range(dims))
    return math.sqrt(sum(each * each for each in gaps))


def check_questions(space, things, rng, dims, span):
    box, exclude = any_box(rng, dims, span), rng.sample(things, min(len(things), 3))
    point, end = box[:dims], any_box(rng, dims, span)[:dims]
    move = [b - a for a, b in zip(point, end, strict=True)]
    others = [thing for thing in things if thing not in exclude]
    assert space.query(box, exclude=exclude) == [own for own in others if not gap(own.box, box)]
    away = {own: gap(own.box, point * 2) for own in others}
    assert space.within(point, 5, exclude=exclude) == [own for own in others if away[own] <= 5]
    nearest = [own for own in sorted(others, key=away.get) if away[own] <= 6][:4]
    assert space.nearest(point, 4, exclude=exclude, max_distance=6) == nearest
    boxes = [own.box for own in others]
    on_the_ray = [(others[row], *rest) for row, *rest in exact_hits(point, move, boxes)]
    hits = space.raycast_all(point, end, exclude=exclude)
    assert [hit.t for hit in hits] == [t for _, t, _ in on_the_ray]
    assert {hit.thing: hit.t for hit in hits} == {own: t for own, t, _ in on_the_ray}
    # Among the first hits, another box may cover a side. test_sliding.py has those.
    later = [(hit.thing, hit.t, hit.normal) for hit in hits if hit.t > hits[0].t]
    assert later == [each for each in on_the_ray if each[1] > hits[0].t]
    assert space.raycast(point, end, exclude=exclude) == next(iter(hits), None)
    box = (*point, *(side + 1 for side in box[dims:]))
    struck = [(others[row], *rest) for row, *rest in exact_hits(box, move, boxes)]
    first = [each for each in struck if each[1] == struck[0][1]]
    hit = space.boxcast(box, move, exclude=exclude)
    if len(first) > 1:
        assert (hit.thing, hit.t) in [each[:2] for each in first]
    else:
        assert ([(hit.thing, hit.t, hit.normal)] if hit else []) == first


@pytest.mark.parametrize(("dims", "count", "span"), [(2, 4, 8), (2, 150, 60), (3, 150, 20)])
def test_every_answer_and_its_order_follow_from_the_objects_alone(simd, dims, count, span):
    rng = random.Random(count)
    layers = {
        name: [Thing(f"{name} {k}", any_box(rng, dims, span)) for k in range(count // share)]
        for name, share in (("cars", 4), ("walls", 1), ("birds", 4))
    }
    space, before = Space(layers, static="walls"), []
    for turn in range(150):
        name = rng.choice(["walls", "walls", "cars", "birds"])
        own = layers[name]
        if turn % 15 == 0:
            space.update()
            things = [thing for each in layers.values() for thing in each]
            walls = set(layers["walls"])
            pairs = [
                (a, b)
                for a, b in combinations(things, 2)
                if not {a, b} <= walls and not gap(a.box, b.box)
            ]
            assert space.pairs() == pairs
            assert space.began() == [pair for pair in pairs if pair not in before]
            assert space.ended() == [pair for pair in before if pair not in pairs]
            before = pairs
        elif turn % 3 == 0 or not own:
            own.append(Thing(turn, any_box(rng, dims, span)))
            space.added(own[-1], name)
        elif turn % 3 == 1:
            space.removed(own.pop(rng.randrange(len(own))))
        for thing in rng.sample(own, min(len(own), 3)):
            thing.box = any_box(rng, dims, span)
            space.moved(thing)
        if turn % 4 == 0:
            things = [thing for each in layers.values() for thing in each]
            check_questions(space, things, rng, dims, span)


def test_a_static_layer_is_read_once_and_one_change_reads_one_object():
    walls, read = [Thing(k, (k, 0, k + 1, 1)) for k in range(500)], []
    space = Space({"walls": walls}, box=lambda own: read.append(own) or own.box, static="walls")
    space.update()
    read.clear()
    walls[3].box = walls[4].box = (0, 9, 1, 10)
    space.moved(walls[3])
    space.update()
    assert (space.query((0, 9, 1, 10)), read) == ([walls[3]], [walls[3]])
    space.reread("walls")
    assert space.query((0, 9, 1, 10)) == walls[3:5]
    assert space.query(walls[3], exclude=walls[3]) == [walls[4]]


def test_an_object_that_has_come_to_rest_can_join_a_static_layer():
    falling, rubble = [Thing("rock", (0, 0, 1, 1))], []
    space = Space({"falling": falling, "rubble": rubble}, static="rubble")
    space.update()
    rubble.append(falling.pop())
    space.reread("rubble")
    assert space.query((0, 0, 1, 1)) == space.query((0, 0, 1, 1), "rubble") == rubble


def test_mistakes_in_telling_a_space_are_named():
    wall, car = Thing("wall", (0, 0, 1, 1)), Thing("car", (0, 0, 1, 1))
    cars = [car]
    space = Space({"walls": [wall], "cars": cars}, static="walls")
    space.update()
    for mistake, words in (
        (lambda: space.moved(Thing("new", (0, 0, 1, 1))), "added"),
        (lambda: space.added(wall, "cars"), "twice"),
        (lambda: space.added(Thing("solid", (0, 0, 0, 1, 1, 1)), "cars"), "3D"),
        (lambda: space.query((0, 0, 0, 1, 1, 1)), "2D boxes"),
        (lambda: space.slide(car, (1, math.nan)), "finite"),
        (lambda: space.slide((5, 5, 5, 9), (1, 1)), "flat"),
        (lambda: (cars.append(wall), space.update()), "twice"),
    ):
        with pytest.raises(InputError, match=words):
            mistake()


def moving_scene(swept, static, strategy="auto"):
    rng = random.Random(1)
    walls = [Thing(f"wall {k}", any_box(rng, 2, 60)) for k in range(90)]
    cars = [Thing(f"car {k}", any_box(rng, 2, 60)) for k in range(40)]
    collide = [("cars", "cars"), ("cars", "walls")]
    layers = {"walls": walls, "cars": cars}
    return Space(layers, collide, swept=swept, strategy=strategy, static=static)


def played(space, frames):
    told = []
    for frame in frames:
        rng, cars = random.Random(frame), space.layers["cars"]
        cars[frame] = Thing(f"new car {frame}", any_box(rng, 2, 60))
        for car in cars[::2]:
            step = (rng.randint(-9, 9), rng.randint(-9, 9)) * 2
            car.box = tuple(side + own for side, own in zip(car.box, step, strict=True))
        space.update()
        told += [space.pairs(), space.began(), space.ended()]
    return repr(told)


@pytest.mark.parametrize("swept", [False, True])
def test_static_walls_give_the_pairs_and_times_of_walls_that_stand_still(swept):
    spaces = moving_scene(swept, None), moving_scene(swept, "walls")
    assert played(spaces[0], range(6)) == played(spaces[1], range(6))
    if swept:
        assert repr(spaces[0].impacts()) == repr(spaces[1].impacts())
        assert any(0 < t < 1 for _, _, t in spaces[1].impacts("walls"))


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
@pytest.mark.parametrize("static", [None, "walls"])
@pytest.mark.parametrize("swept", [False, True])
def test_a_copy_goes_on_as_the_original_does(swept, static, copied):
    space = moving_scene(swept, static)
    played(space, range(3))
    twin = copied(space)
    assert repr([twin.began(), twin.ended()]) == repr([space.began(), space.ended()])
    assert repr(twin.nearest((9, 9), 5)) == repr(space.nearest((9, 9), 5))
    assert played(twin, range(3, 6)) == played(space, range(3, 6))


def test_threads_that_share_a_space_wait_for_each_other():
    things = [Thing(k, (k, 0, k + 1, 1)) for k in range(2000)]
    space = Space(things, box=lambda own: own.box)
    space.update()

    def is_always_right(_):
        for _ in range(40):
            space.update()
            if space.query((5, 0, 5, 1)) != things[4:6] or len(space.pairs()) != 1999:
                return False
        return True

    with ThreadPoolExecutor(2) as threads:
        assert all(threads.map(is_always_right, range(2)))
