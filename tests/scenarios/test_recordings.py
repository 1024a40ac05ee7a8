"""The .npz recording."""

from pathlib import Path

import numpy as np
import pytest

from cbench.core import InputError
from cbench.scenarios.recording.archive import write_recording
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

BOXES = np.float32([[0, 0, 1, 1], [1, 1, 2, 2], [5, 5, 6, 6]])


def test_a_recording_gives_back_every_part_of_every_frame():
    scene = open_scene("bullet-hell", Options(n=80, frames=100))
    write_recording(scene, Path("r.npz"))
    again = open_scene("r.npz")
    assert (again.layer_names, again.n, again.dtype) == (scene.layer_names, 80, "float32")
    for a, b in zip(scene.frames(), again.frames(), strict=True):
        for part in ("boxes", "ids", "layers", "collides", "world"):
            assert np.array_equal(getattr(a, part), getattr(b, part))
    with np.load("r.npz", allow_pickle=False) as plain:
        assert plain["boxes"].shape == (8000, 4)
        assert plain["offsets"].tolist() == list(range(0, 8001, 80))
        assert plain["version"] == 2


def test_text_ids_and_frame_numbers_survive(write):
    source = write("b.csv", "frame,id,xmin,ymin,xmax,ymax\n9,é,0,0,1,1\n3,a,0,0,1,1")
    write_recording(open_scene(source), Path("r.npz"))
    again = open_scene("r.npz")
    assert again.frame_numbers == [3, 9]
    assert [again.id_names[frame.ids].tolist() for frame in again.frames()] == [["a"], ["é"]]


@pytest.mark.parametrize("boxes", [BOXES, np.asfortranarray(BOXES), BOXES.astype(">i4")])
def test_boxes_and_offsets_are_enough(boxes):
    np.savez_compressed("r.npz", boxes=boxes, offsets=[0, 2, 2, 3])
    played = [frame.boxes.tolist() for frame in open_scene("r.npz").frames()]
    assert played == [BOXES[:2].tolist(), [], BOXES[2:].tolist()]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"offsets": [0, 2]}, "'offsets' does not fit"),
        ({"offsets": [0, 4, 3]}, "'offsets' does not fit"),
        ({"version": 3}, "Upgrade"),
        ({"ids": [1, 2]}, "'ids' does not fit"),
        ({"ids": [1, 2, 2]}, "frame 0: ids: 2 appears twice"),
        ({"ids": np.array([{}, 1, 2])}, "pickled"),
        ({"boxes": BOXES * np.nan}, "frame 0: .*NaN"),
    ],
)
def test_bad_recordings(arrays, message):
    np.savez("r.npz", **{"boxes": BOXES, "offsets": [0, 3]} | arrays)
    with pytest.raises(InputError, match=rf"^r\.npz.*{message}"):
        list(open_scene("r.npz").frames())


def test_a_truncated_recording(write):
    np.savez("r.npz", boxes=BOXES, offsets=[0, 3])
    with pytest.raises(InputError, match="not a whole"):
        open_scene(write("cut.npz", Path("r.npz").read_bytes()[:300]))
