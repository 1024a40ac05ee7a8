"""Made-up frames that lead a strategy which adapts through all of its choices."""

from collections.abc import Iterator

import numpy as np

from ...core import Frame

MOST_BOXES = 20_000  # no choice needs more


def warm_up_frames(n: int, dims: int, dtype: str) -> Iterator[Frame]:
    """Boxes that are far apart: a few move, then one is removed, and then all move."""
    ids = np.arange(min(n, MOST_BOXES))
    low = np.random.default_rng(0).uniform(0, 1000, (len(ids), dims))
    for first, moving in ((0, 0), (0, 5), (1, 5), (1, len(ids)), (1, len(ids))):
        low[:moving] += 1
        yield Frame(np.hstack([low, low + 1])[first:].astype(dtype), ids[first:])
