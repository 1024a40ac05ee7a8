"""The right answer to `swept` skips pairs that cannot touch, and must skip no others."""

import numpy as np
import pytest

from cbench.core import Frame, LimitError
from cbench.harness.verify import geometry, reference
from cbench.harness.verify.compare import to_pairs
from cbench.harness.verify.motion import ROUNDING, true_impacts


def jumping_frames(seed, dims, scale):
    """Whole coordinates make many boxes graze each other, at a corner or for an instant."""
    rng = np.random.default_rng(seed)
    lows = rng.integers(-12, 12, (2, 150, dims))
    boxes = np.concatenate([lows, lows + rng.integers(0, 3, lows.shape)], axis=2)
    return Frame(boxes[1] * scale), Frame(boxes[0] * scale)


@pytest.mark.parametrize("scale", [1.0, 0.1, 1e-310, 1e307])
@pytest.mark.parametrize("dims", [2, 3])
def test_it_has_the_pairs_that_testing_all_of_them_finds(dims, scale):
    for seed in range(5):
        now, before = jumping_frames(seed, dims, scale)
        a, b = np.triu_indices(len(now), 1)
        first, last = geometry.touch_times(
            (before.boxes[a], before.boxes[b]), (now.boxes[a], now.boxes[b])
        )
        expected = np.column_stack([a, b])[first <= last + ROUNDING]
        assert len(expected) > 20
        assert to_pairs(true_impacts(now, before)[0]).tolist() == expected.tolist()


def test_a_line_that_turns_is_verified_though_the_boxes_around_its_paths_all_overlap():
    along = 3.0 * np.arange(1, 30_001)
    before = np.column_stack([along, 0 * along, along + 1, 0 * along + 1])
    now = before[:, [1, 0, 3, 2]]
    now[7] = now[8]
    keys, _ = true_impacts(Frame(now), Frame(before))
    assert to_pairs(keys).tolist() == [[7, 8]]


def test_too_many_crossing_paths_are_refused(monkeypatch):
    monkeypatch.setattr(reference, "MAX_PATH_TESTS", 1000)
    with pytest.raises(LimitError, match="give new ids to those that jump"):
        true_impacts(*jumping_frames(0, 2, 1.0))
