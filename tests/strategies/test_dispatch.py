"""A kernel's quick call always reaches the machine code for its arguments' types."""

from typing import NamedTuple

import numba
import numpy as np

from cbench.strategies.kernel.dispatch import Kernel


class Held(NamedTuple):
    values: object
    scale: object


def test_each_kind_of_argument_gets_its_own_code():
    total = Kernel(numba.njit(lambda held: held.values.sum() * held.scale))
    grid = np.arange(12).reshape(3, 4)
    arrays = [grid, grid.T, grid[:, ::2], grid[0], grid.astype(np.float32) / 2, grid > 5]
    for _ in range(2):
        for values in arrays:
            assert total(Held(values, 2)) == values.sum() * 2
        for scale in (0.5, True, np.float32(1.5), np.int8(3)):
            assert total(Held(grid, scale)) == 66 * float(scale)
    assert len(total.dispatcher.signatures) == len(arrays) + 4
