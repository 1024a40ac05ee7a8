import copy
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT

from cbench.core import Frame
from cbench.core.errors import InputError, LimitError
from cbench.game import Circles, Space
from cbench.strategies import create


def by_brute_force(centres, radii, periods):
    first, second = np.triu_indices(len(centres), 1)
    offsets = centres[second] - centres[first]
    for axis in np.flatnonzero(periods):
        offsets[:, axis] = (offsets[:, axis] + periods[axis] / 2) % periods[axis] - periods[
            axis
        ] / 2
    near = np.linalg.norm(offsets, axis=1) <= radii[first] + radii[second]
    return np.stack([first, second], axis=1)[near], offsets[near]


@pytest.mark.parametrize("strategy", ["auto", "strips", "brute"])
@pytest.mark.parametrize("wrap", [(True, True), (False, True), (True, False, True)])
@pytest.mark.parametrize("least_radius", [0.0, 0.5])
def test_pairs_offsets_and_distances_follow_a_crowd(strategy, wrap, least_radius):
    random, dims = np.random.default_rng(1), len(wrap)
    side = 12 if dims == 2 else 5
    centres = random.uniform(0, side, (400, dims))
    radii = random.uniform(least_radius, 0.5, 400)
    circles = Circles(strategy)
    for _ in range(4):
        step = circles.step(centres, radii, [0] * dims + [side] * dims, wrap)
        pairs, offsets = by_brute_force(centres, radii, side * np.array(wrap))
        centres += random.normal(0, 0.001, centres.shape)  # The step must have kept its own.
        order = np.lexsort(step.pairs.T[::-1])
        assert np.array_equal(step.pairs[order], pairs)
        assert np.allclose(step.offsets[order], offsets, rtol=0, atol=1e-12)
        assert np.allclose(step.distances[order], np.linalg.norm(offsets, axis=1))


def test_circles_that_only_touch_are_a_pair_and_layers_filter_them():
    centres, world = [(1, 1), (98, 97), (4, 5)], [0, 0, 100, 100]
    step = Circles().step(centres, 2.5, world, True)
    assert sorted(step.pairs.tolist()) == [[0, 1], [0, 2]]
    step = Circles().step(centres, 2.5, world, True, [0, 1, 0], [[0, 1], [1, 0]])
    assert (step.pairs.tolist(), step.offsets.tolist()) == ([[0, 1]], [[-3, -4]])
    assert step.distances.tolist() == [5]


@pytest.mark.parametrize("scale", [2.0**-600, 2.0**600])
def test_no_square_overflows_or_vanishes(scale):
    step = Circles().step(np.array([(0, 0), (3, 4), (-4, -4)]) * scale, 2.5 * scale)
    assert (step.pairs.tolist(), step.distances.tolist()) == ([[0, 1]], [5 * scale])


def test_no_circles_have_no_pairs():
    step = Circles().step([], 1, [0, 0, 9, 9], True)
    assert (step.pairs.shape, step.offsets.shape, step.distances.shape) == ((0, 2), (0, 2), (0,))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (([1, 2], 1), r"centres has shape \(2,\)"),
        (([(0, np.nan)], 1), "centres holds NaN"),
        (([(0, 0)], -1), "radii is -1"),
        (([(0, 0)], [1, 2]), "one for each"),
        (([(0, 0)], 1, None, True), "wrap needs a world"),
        (([(0, 0, 0)], 1, [0, 0, 5, 5], True), "world has shape"),
        (([(0, 0)], 1, (100, 100), True), r"max corner, as \[0, 0, 800, 600\]"),
        (([(0, 0)] * 3, [1, 2]), r"shape \(2,\), where the points number 3"),
        (([(0, 0)], 1, None, False, [0, 1]), "layers has shape"),
        (([(1e308, 0)], 1e308), "circle 0"),
    ],
)
def test_bad_input_is_named(arguments, words):
    with pytest.raises(InputError, match=words):
        Circles().step(*arguments)


ONLY_CIRCLES = """
import numpy as np

def circle_pairs(centres, radii):
    touch = np.linalg.norm(centres[:, None] - centres, axis=2) <= radii[:, None] + radii
    return np.argwhere(np.triu(touch, 1))
"""


def test_a_strategy_that_has_only_circle_pairs_serves_circles_and_no_space(write):
    mine = write("mine.py", ONLY_CIRCLES)
    step = Circles(mine).step([(1, 50), (97, 53), (5, 54)], 2.5, [0, 0, 100, 100], True)
    assert (step.pairs.tolist(), step.distances.tolist()) == ([[0, 1]], [5])
    things = [SimpleNamespace(centre=(x, 0), radius=1) for x in (0, 1)]
    with pytest.raises(InputError, match="cannot find pairs of boxes"):
        Space(things, strategy=mine).update()


def count_tests(strategy, speed):
    random = np.random.default_rng(2)
    centres, velocities = random.uniform(0, 8, (6000, 3)), random.normal(0, speed, (6000, 3))
    index, tests = create(strategy), []
    circles = Circles(index)
    for number in range(4):
        circles.step(centres + number * velocities, 0.5, [0, 0, 0, 8, 8, 8], True)
        tests.append(index.counters()["tests"])
    return tests


def test_a_skin_spares_tests_only_while_little_changes():
    assert count_tests("auto", 1e-4)[-1] < 0.85 * count_tests("strips", 1e-4)[-1]
    assert count_tests("auto", 0.3) == count_tests("strips", 0.3)


def test_a_copy_of_an_index_keeps_its_world():
    auto = create("auto")
    auto.update(Frame([[0, 0, 1, 1], [9, 0, 10, 1]], world=[0, 0, 10, 10], wrap=(True, False)))
    assert copy.deepcopy(auto).pairs().tolist() == [[0, 1]]
    with pytest.raises(LimitError, match="10,000 times"):
        auto.raycast([(0, 5)], [(1e6, 5)])


def test_the_fluid_example_agrees_with_brute_force():
    command = [sys.executable, ROOT / "examples/fluid.py", "4", "40"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    ours, theirs = map(float, re.findall(r"energy (\S+) each", printed))
    assert ours == pytest.approx(theirs, abs=1e-9)
    assert -4.6 < ours < -3.8
