"""Pictures of a world that wraps, and of circles."""

import io
import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from cbench.core import Frame
from cbench.harness.run.thumbnails import thumbnails
from cbench.harness.workloads.frame_store import store_steps
from cbench.harness.workloads.step import Step
from cbench.results.export.report import templates
from cbench.results.figures.seams import Seams
from cbench.results.figures.shapes import flat_objects, shapes_of
from cbench.results.figures.snapshot import picture, window_of
from cbench.results.store.snapshots import Snapshot, View

WORLD = np.array([0.0, 0, 100, 60])
CORNER = [290, -130, 310, -110]  # This is a copy of the box around the world's corners.


def snapshot(boxes, wrap=True, **more):
    frame = Frame(np.array(boxes, float), world=WORLD, wrap=wrap)
    view = View(0, None, False, np.arange(len(frame)), None, None, None, np.empty(0, int))
    given = {"focus": None, "focus_name": None, "outlines": [], "before": None} | more
    return Snapshot(
        "s", 0, frame, y_down=False, views={"v": view}, found="pairs", id_names=None, **given
    )


def covered(boxes, points):
    inside = (boxes[:, None, :2] <= points) & (points <= boxes[:, None, 2:])
    return inside.all(axis=2).any(axis=0)


@pytest.mark.parametrize("wrap", [(True, True), (True, False), (False, True), (False, False)])
def test_the_copies_cover_what_every_copy_would(wrap):
    rng, seams = np.random.default_rng(1), Seams(WORLD, wrap)
    laps = itertools.product(*(range(-9, 10) if each else [0] for each in wrap))
    every_shift = np.tile(np.array(list(laps)) * WORLD[2:], 2)
    for window in (WORLD, np.array([-2.0, -2, 102, 62]), np.array([80.0, -9, 120, 9])):
        points = rng.uniform(window[:2], window[2:], (200, 2))
        for _ in range(40):
            low = rng.uniform(-200, 200, 2)
            box = np.concatenate([low, low + rng.choice([10, 70, 250], 2)])
            _, shifts = seams.copies(box[None], window)
            assert len(np.unique(shifts, axis=0)) == len(shifts)
            assert (covered(box + shifts, points) == covered(box + every_shift, points)).all()


def test_a_ray_leaves_by_one_side_and_enters_by_the_other_for_each_lap():
    seams = Seams(WORLD, (True, False))
    heights = set()
    for (x0, y0), (x1, y1) in seams.lines([[[90, 0], [340, 50]]], WORLD):
        if x0 <= 20 <= x1:
            heights.add(round(y0 + (y1 - y0) * (20 - x0) / (x1 - x0), 6))
    assert heights == {6, 26, 46}
    assert len(seams.lines([[[0, 0], [1e9, 1]]], WORLD)) < 200


def test_a_path_goes_the_shortest_way_and_shows_at_both_sides():
    taken = snapshot([[1, 5, 3, 7]], before=np.array([[95.0, 5, 97, 7]]))
    shapes = shapes_of(taken, window_of([taken]))
    assert set(zip(shapes.before[:, 0], shapes.after[:, 0], strict=True)) == {(-5, 1), (95, 101)}


def test_the_window_is_the_world_wherever_the_boxes_are_given():
    assert window_of([snapshot([CORNER, [-1e9, 0, 1e9, 1]])]).tolist() == [-2, -1.2, 102, 61.2]
    assert window_of([snapshot([CORNER], (True, False))])[1] < -130


def test_a_focus_on_the_seam_is_drawn_with_its_neighbours_beyond_it():
    points = np.random.default_rng(1).uniform(0, WORLD[2:], (3000, 2))
    points[0] = 0.1, 30
    left, _, right, _ = window_of([snapshot(np.tile(points, 2), focus=0)])
    assert (left, right) == pytest.approx((-14.5, 14.5), abs=2)


def test_a_vast_circle_is_drawn_smaller_with_its_edge_where_it_was():
    taken = snapshot([[20, 30 - 1e9, 20 + 2e9, 30 + 1e9], [-1e300, -1e300, 1e300, 1e300]], False)
    taken.circles = True
    planet, everything = shapes_of(taken, WORLD).boxes
    assert planet.tolist() == [20, -3970, 8020, 4030]
    assert everything.tolist() == [-3950, -3970, 4050, 4030]


@pytest.mark.parametrize(("side", "as_centres"), [(5, False), (40, True)])
def test_objects_that_would_be_one_blot_are_drawn_as_their_centres(side, as_centres):
    low = np.random.default_rng(1).uniform(0, WORLD[2:], (200, 2))
    drawn = picture([snapshot(np.hstack([low, low + side]))], "svg")
    assert (b"only centres drawn" in drawn) == as_centres


def test_a_spheres_width_is_its_shortest_side_even_along_z():
    assert flat_objects(np.array([[0, 0, 0, 10, 6, 2]]), True).tolist() == [[4, 2, 6, 4]]


@pytest.mark.parametrize(("circles", "share"), [(False, 1), (True, np.pi / 4)])
def test_a_picture_has_a_quarter_of_a_corner_object_in_each_corner(circles, share):
    image = Image.open(io.BytesIO(picture([snapshot([CORNER], circles=circles)], "png")))
    pixels = np.asarray(image.convert("RGB"), int)
    orange = (pixels[..., 0] - pixels[..., 2] > 60)[: -image.height // 10]  # without the legend
    down, across = np.nonzero(orange)
    quarters = 2 * (down > down.mean()) + (across > across.mean())
    scale = np.ptp(across) / 104
    assert np.bincount(quarters) / scale**2 == pytest.approx([12 * 11.2 * share] * 4, rel=0.08)


@pytest.mark.parametrize("circles", [False, True])
def test_a_thumbnail_draws_the_copies_and_does_not_count_them(tmp_path, circles):
    store_steps([Step(snapshot([CORNER]).frame, {})], tmp_path)
    record = SimpleNamespace(
        scenario="s", point="s", title="s", varied={}, objects=[1], frame_numbers=[0]
    )
    item = SimpleNamespace(record=record, scene=SimpleNamespace(n=1, y_down=True), folder=tmp_path)
    small = thumbnails([item], circles)["s"]
    assert small.size == (1000, 600)
    assert sorted(small.boxes) == [(x, y, 200, 200) for x in (-100, 900) for y in (-100, 500)]
    figure = templates().get_template("parts.html").module.thumbnail("s", small)
    assert "1 objects, in a world that wraps" in figure
    assert figure.count("a100 100") == (8 if circles else 0)
