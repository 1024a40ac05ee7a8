"""The habits of game loops that scenarios copy, and solid bodies."""

import itertools

import numpy as np
import pytest

from cbench.core import InputError, LimitError
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.generator import generate
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene


def frames(source, *sets, **options):
    return list(open_scene(source, Options(sets=sets, **options)).frames())


def by_id(frame):
    order = np.argsort(frame.ids)
    return frame.ids[order].tolist(), frame.boxes[order].tolist(), frame.layers[order].tolist()


def steps(rows):
    played = [frame.ids.tolist() for frame in frames("fireworks", f"rows={rows}", n=200, frames=40)]
    for before, after in itertools.pairwise(played):
        yield before, after, [i for i in after if i not in before]


@pytest.mark.parametrize("rows", ["stable", "append", "swap-with-last", "shuffled"])
def test_the_order_of_rows_changes_nothing_else(rows):
    plain, kept = (frames("fireworks", f"rows={r}", n=200, frames=40) for r in ("grouped", rows))
    assert list(map(by_id, plain)) == list(map(by_id, kept))
    assert plain[0].ids.tolist() != kept[0].ids.tolist()


def test_append_is_what_a_python_list_does():
    for before, after, new in steps("append"):
        assert after == [i for i in before if i in after] + new


def test_swap_with_last_moves_only_rows_from_the_end():
    swapped = 0
    for before, after, new in steps("swap-with-last"):
        moved = [i for row, i in enumerate(after) if i not in new and before[row] != i]
        assert all(before.index(i) >= len(after) - len(new) for i in moved)
        swapped += len(moved)
    assert swapped


def test_stable_slots_are_used_again():
    before, after = frames("bullet-hell", "rows=stable", n=500, frames=2)
    replaced = before.ids != after.ids
    assert replaced.any()
    assert not np.isin(before.ids[replaced], after.ids).any()


def test_a_pool_parks_its_share_and_keeps_its_ids():
    played = frames("pooled", n=500, frames=30)
    for frame in played:
        assert np.array_equal(frame.ids, played[0].ids)
        assert frame.boxes[frame.layers == 1, :2].tolist() == [[-100, -100]] * 100
        assert frame.collides.tolist() == [[True, False], [False, False]]
    assert (played[0].layers != played[-1].layers).any()


def test_bursts_come_at_once_and_die_out():
    played = frames("fireworks", n=400, frames=34)
    assert [len(played[k]) for k in (2, 3, 12, 28, 33)] == [200, 400, 400, 200, 400]
    assert len(set(played[3].ids) & set(played[33].ids)) == 200


def test_teleports_keep_their_ids():
    before, after = frames("uniform", "groups.0.teleport=0.1", n=4000, frames=2)
    assert np.array_equal(before.ids, after.ids)
    assert (np.abs(after.boxes - before.boxes).max(axis=1) > 5).mean() == pytest.approx(0.1, 0.2)


def test_objects_change_layer_and_stay_changed():
    played = frames("ghosts", n=2001, frames=45)
    bodies = [np.count_nonzero(played[k].layers == 2) / 2000 for k in (3, 4, 24, 44)]
    assert bodies == pytest.approx([0, 0.75, 0, 0.75], abs=0.04)
    assert np.array_equal(played[4].layers, played[23].layers)


def test_a_turn_swaps_x_and_y_and_a_scale_multiplies():
    plain, turned = frames("turning-line", "events=[]", n=50), frames("turning-line", n=50)
    assert np.array_equal(turned[4].boxes, plain[4].boxes[:, [1, 0, 3, 2]])
    assert np.array_equal(turned[14].boxes, plain[14].boxes)
    assert frames("zoom", n=50)[4].boxes == pytest.approx(frames("uniform", n=50)[4].boxes / 1000)
    with pytest.raises(InputError, match="past what float32 holds"):
        frames("zoom", "events=[{frame: 0, every: 1, scale: 1e9}]", n=5)


def test_events_and_row_order_reach_boxes_from_a_file(write):
    write("level.csv", "xmin,ymin,xmax,ymax\n0,0,90,9\n")
    text = """
        groups: [{from: level.csv, layer: floor}, {count: 4, size: 1, pool: {parked: 0.5}}]
        events: [{frame: 1, turn: true, change_layer: {from: floor, to: wall}}]
        rows: shuffled
    """
    scene = open_scene(write("mixed.yaml", text))
    _, boxes, layers = by_id(frame := list(scene.frames())[1])
    assert (boxes[0], scene.layer_names[layers[0]]) == ([0, 0, 9, 90], "wall")
    assert not frame.collides[scene.layer_names.index("parked")].any()


def test_solid_bodies_pile_up_and_come_to_rest():
    *_, before, last = frames("pile", "groups.2.lifetime=null", n=60, frames=900)
    assert np.abs(before.boxes - last.boxes).mean() < 0.1
    assert last.boxes[:, 1].min() > -3
    assert len(true_pairs(last)) > 1.5 * 60
    low, high = np.hsplit(last.boxes[last.boxes[:, 1].argsort()], 2)
    assert (high - low).prod(axis=1).sum() < 1.8 * (high.max(axis=0) - low.min(axis=0)).prod()


def test_a_drum_keeps_its_bodies_in_and_moving():
    *_, before, last = frames("drum", n=300, frames=60)
    assert (before.boxes != last.boxes).any(axis=1).all()
    assert (last.boxes[:, :2] > last.world[:2]).all()
    assert (last.boxes[:, 2:] < last.world[2:]).all()


def test_solid_bodies_are_refused_without_pymunk_or_past_their_limit(monkeypatch):
    with pytest.raises(LimitError, match="200,000"):
        open_scene("pile", Options(n=10**6))
    monkeypatch.setattr(generate, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install pymunk"):
        open_scene("pile")
