"""A quick idea of a scene's scale, from a sample of its boxes."""

from .jit import Array, inline, kernel

SAMPLES = 48
TYPICAL, EXTENT, MIDDLE = range(3)


@inline
def sampled_row(k: int, n: int) -> int:
    """Steps of the golden ratio, which no pattern in the order of the rows is in step with."""
    return k if n <= SAMPLES else int((k * 0.6180339887498949 % 1) * n)


@inline
def _insert(values: Array, count: int, value: float) -> None:
    while count and values[count - 1] > value:
        values[count] = values[count - 1]
        count -= 1
    values[count] = value


@kernel
def survey(boxes: Array, found: Array, scratch: Array) -> None:
    """For each axis, found[axis] gets three figures, which a few giants or strays do not move:

    TYPICAL  the mean size, but for the largest sixteenth
    EXTENT   the length that the crowded parts of the axis add up to
    MIDDLE   the median position
    """
    dims, count = boxes.shape[1] // 2, min(len(boxes), SAMPLES)
    lows, sizes, gaps = scratch[0], scratch[1], scratch[2]
    for axis in range(dims):
        found[axis, TYPICAL] = found[axis, EXTENT] = found[axis, MIDDLE] = 0
        for k in range(count):
            row = sampled_row(k, len(boxes))
            low = max(min(boxes[row, axis], 1e300), -1e300)
            _insert(lows, k, low)
            _insert(sizes, k, max(min(boxes[row, dims + axis], 1e300) - low, 0))
        for k in range(count - count // 16):
            found[axis, TYPICAL] += sizes[k] / (count - count // 16)
        for k in range(count - 4):
            _insert(gaps, k, lows[k + 4] - lows[k])
        if count > 4:
            found[axis, EXTENT] = gaps[(count - 4) // 2] * count / 3.7
        if count:
            found[axis, MIDDLE] = lows[count // 2]
