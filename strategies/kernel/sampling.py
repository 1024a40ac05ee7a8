"""A quick idea of a scene's scale, from a sample of its boxes."""

from .jit import Array, inline, kernel

SAMPLES = 48
TYPICAL, EXTENT = range(2)


@inline
def sampled_row(k: int, n: int) -> int:
    """The row of sample k. Golden-ratio steps avoid aliasing with any pattern in the rows."""
    return k if n <= SAMPLES else int((k * 0.6180339887498949 % 1) * n)


@inline
def _insert(values: Array, count: int, value: float) -> None:
    while count and values[count - 1] > value:
        values[count] = values[count - 1]
        count -= 1
    values[count] = value


@kernel
def estimate_scale(boxes: Array, stats: Array, scratch: Array) -> None:
    """Write two statistics for each axis to stats[axis]. A few outliers do not affect them.

    TYPICAL  the mean size, leaving out the largest sixteenth
    EXTENT   the total length of the crowded parts of the axis
    """
    dims, count = boxes.shape[1] // 2, min(len(boxes), SAMPLES)
    lows, sizes, gaps = scratch[0], scratch[1], scratch[2]
    for axis in range(dims):
        stats[axis, TYPICAL] = stats[axis, EXTENT] = 0
        for k in range(count):
            row = sampled_row(k, len(boxes))
            low = max(min(boxes[row, axis], 1e300), -1e300)
            _insert(lows, k, low)
            _insert(sizes, k, max(min(boxes[row, dims + axis], 1e300) - low, 0))
        for k in range(count - count // 16):
            stats[axis, TYPICAL] += sizes[k] / (count - count // 16)
        for k in range(count - 4):
            _insert(gaps, k, lows[k + 4] - lows[k])
        if count > 4:  # Among evenly random points, the median of four gaps is 3.7 mean gaps.
            stats[axis, EXTENT] = gaps[(count - 4) // 2] * count / 3.7
