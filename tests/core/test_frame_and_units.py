import numpy as np
import pytest

from cbench.core import Frame, InputError
from cbench.core.frame import round_outward
from cbench.core.text import printable, spreadsheet_safe
from cbench.core.units import parse_bytes, parse_count, parse_milliseconds, parse_percent

TWO = [[0, 0, 1, 1], [2, 2, 3, 3]]


def test_a_frame_has_defaults_and_keeps_its_precision():
    frame = Frame(np.float32(TWO))
    assert (frame.boxes.dtype, frame.ids.tolist(), frame.layers.tolist()) == (
        "float32",
        [0, 1],
        [0, 0],
    )
    assert Frame(TWO).boxes.dtype == "float64"
    assert Frame([]).boxes.shape == (0, 4)
    assert Frame(np.float32(TWO).T.copy().T).boxes.flags.c_contiguous


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"boxes": [[0, 0, 1]]}, "shape"),
        ({"boxes": [[0, 0, 1, 1], [0, 0, 1]]}, "different lengths"),
        ({"boxes": [[0, 0, 1, 1], [0, 0, np.inf, 1]]}, "row 1 holds NaN or infinity"),
        ({"boxes": [[0, 5, 1, 1]]}, "ymin 5.0 above ymax 1.0"),
        ({"boxes": [[0, 0, 1, 2**53 + 1]]}, "would round"),
        ({"boxes": [["a"] * 4]}, "integers or floats"),
        ({"boxes": TWO, "ids": [4, 4]}, "4 appears twice"),
        ({"boxes": TWO, "ids": [0.5, 1]}, "integers"),
        ({"boxes": TWO, "layers": [0, 64]}, "0 to 63"),
        ({"boxes": TWO, "layers": [0]}, "one for each"),
        ({"boxes": TWO, "layers": [0, 1], "collides": [[True]]}, "row for each layer"),
        ({"boxes": TWO, "collides": [[1, 1], [0, 1]]}, "symmetric"),
        ({"boxes": TWO, "world": [0, 0, 0, 1, 1, 1]}, "world has shape"),
    ],
)
def test_bad_frames_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Frame(**arguments)


def test_conversion_rounds_outward_by_no_more_than_it_must():
    boxes = np.array([[0.1, 1.0, 0.7, 16777217.0]])
    ((low_x, low_y, high_x, high_y),) = round_outward(boxes, "float32").tolist()
    assert 0.1 - 1e-8 < low_x < 0.1
    assert 0.7 < high_x < 0.7 + 1e-7
    assert (low_y, high_y) == (1, 16777218)
    with pytest.raises(InputError, match="too large"):
        round_outward(boxes * 1e300, "float32")


def test_quantities():
    assert [parse_count(text) for text in ("10k", "1.5K", "1M", "1e3", "1_000")] == [
        10_000,
        1500,
        10**6,
        1000,
        1000,
    ]
    assert [parse_bytes(text) for text in ("2GB", "1gib", "500")] == [2e9, 2**30, 5e8]
    assert [parse_milliseconds(text) for text in ("2ms", "2", "500us", "1s")] == [2, 2, 0.5, 1000]
    assert parse_percent("10%") == parse_percent("10") == 0.1


@pytest.mark.parametrize("text", ["", "-1", "1.5", "ten", "1e999", "nan", "10kk"])
def test_bad_counts(text):
    with pytest.raises(InputError, match="whole number"):
        parse_count(text)


def test_text_stays_text():
    assert printable("a\x1b[2Jb\r") == r"a\x1b[2Jb\r"
    assert [spreadsheet_safe(t) for t in ("=1+1", "@x", "-2", "-x", "中")] == [
        "'=1+1",
        "'@x",
        "-2",
        "'-x",
        "中",
    ]
