"""Worlds that wrap: in scenarios, through --wrap and --world, at other sizes, and in recordings."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial import cKDTree

from cbench.core import InputError
from cbench.core.frame import periods_of
from cbench.harness.run.suite import read_suite
from cbench.scenarios import Recorder
from cbench.scenarios.recording.archive import write_recording
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

TABLE = "xmin,ymin,xmax,ymax\n-1,4,1,6\n8,4,9.5,6\n"


def frames(source, **options):
    return list(open_scene(str(source), Options(**options)).frames())


def centres(frame):
    low, high = np.hsplit(frame.boxes.astype(float), 2)
    return (low + high) / 2


def shortest(offsets, frame):
    periods = periods_of(frame)
    return offsets - np.rint(offsets / np.where(periods, periods, np.inf)) * periods


def steps(played):
    """How far each object that stays has gone from one frame to the next, the shortest way."""
    moves = []
    for before, now in pairwise(played):
        _, old, new = np.intersect1d(before.ids, now.ids, return_indices=True)
        moves.append(shortest(centres(now)[new] - centres(before)[old], now))
    return np.concatenate(moves)


def neighbours(frame, distance):
    """For each object, by SciPy's periodic tree."""
    periods = periods_of(frame)
    tree = cKDTree((centres(frame) - frame.world[: frame.dims]) % periods, boxsize=periods)
    return 2 * len(tree.query_pairs(distance, output_type="ndarray")) / len(frame)


@pytest.fixture
def scenario(write):
    def made(group, wrap="true", more=""):
        world = f"world: {{size: [100, 60], wrap: {wrap}}}"
        return write("s.yaml", f"frames: 60\nn: 40\n{world}\ngroups: [{{{group}}}]\n{more}")

    return made


@pytest.mark.parametrize(
    ("text", "wrap"),
    [
        ("true", (True, True)),
        ("yes", (True, True)),
        ("false", (False, False)),
        ("[]", (False, False)),
        ("x", (True, False)),
        ("[Y]", (False, True)),
        ("[y, x]", (True, True)),
        ("[false, true]", (False, True)),
    ],
)
def test_ways_to_write_it(scenario, text, wrap):
    assert frames(scenario("size: 4", text), frames=1)[0].wrap == wrap


@pytest.mark.parametrize(
    ("text", "more", "message"),
    [
        ("[z]", "", "no z"),
        ("[true]", "", "give 2 booleans"),
        ("[x, true]", "", "Write true, the axes"),
        ("around", "", "Write true, the axes"),
        ("true", "", "fall for ever"),
        ("x", "physics: {spin: 1}", "drums cannot wrap"),
    ],
)
def test_what_cannot_wrap_is_refused_at_its_line(scenario, text, more, message):
    with pytest.raises(InputError, match=f"line 3: world.wrap.*{message}"):
        frames(scenario("solid: box", text, more))


@pytest.mark.parametrize("kind", ["linear", "wander", "flock", "along-line", "gravity"])
def test_every_motion_crosses_the_seam_without_a_jump(scenario, kind):
    played = frames(scenario(f"size: 8, motion: {{kind: {kind}, speed: 3}}"))
    path = np.array([centres(frame) for frame in played])
    assert (path > -1e-4).all()
    assert (path < np.add([100, 60], 1e-4)).all()
    assert (np.abs(np.diff(path, axis=0)) > 50).any()
    speeds = np.linalg.norm(steps(played), axis=1)
    assert speeds.max() < 3.2 if kind == "gravity" else speeds == pytest.approx(3, abs=1e-4)


def test_an_axis_that_does_not_wrap_keeps_its_walls(scenario):
    boxes = np.vstack([f.boxes for f in frames(scenario("size: 8, motion: linear", "[x]"))])
    assert boxes[:, 0].min() < -3
    assert 0 <= boxes[:, 1].min() < boxes[:, 3].max() <= 60


@pytest.mark.parametrize(
    "place", ["uniform", "{kind: clustered, clusters: 5000}", "{kind: ring, radius: 0.5, width: 1}"]
)
def test_objects_are_born_across_the_seam(scenario, place):
    (frame,) = frames(scenario(f"size: 12, place: {place}"), n=4000, frames=1)
    across = (frame.boxes[:, 1] < 0) | (frame.boxes[:, 3] > 60)
    assert across.mean() == pytest.approx(12 / 60, abs=0.04)


def test_solid_bodies_cross_the_seam_and_push_across_it(scenario):
    group = "size: 6, place: lattice, solid: circle, motion: {kind: linear, speed: 1}"
    played = frames(scenario(group, more="physics: {gravity: 0, bounce: 0.9}"))
    assert (np.abs(np.diff([centres(frame) for frame in played], axis=0)) > 50).any()
    assert np.abs(steps(played)).max() < 3
    assert [neighbours(frame, 3.5) for frame in played] == [0] * 60


def test_events_and_row_order_keep_the_wrap(scenario):
    more = "rows: shuffled\nevents: [{frame: 1, turn: true}, {frame: 2, scale: 2}]"
    played = frames(scenario("size: 4", "[x]", more), frames=3, dtype="float64")
    assert [periods_of(frame).tolist() for frame in played] == [[100, 0], [0, 100], [0, 200]]


@pytest.mark.parametrize("name", ["asteroids", "flock", "fluid"])
def test_the_built_in_scenes_wrap_and_hold_squares(name):
    (frame,) = frames(name, n=500, frames=1)
    sides = frame.boxes[:, frame.dims :] - frame.boxes[:, : frame.dims]
    assert all(frame.wrap)
    assert np.ptp(sides, axis=1).max() < 1e-3
    assert (np.ptp(sides) > 100) == (name == "asteroids")


@pytest.mark.parametrize("n", [400, 4000])
def test_the_fluid_has_fifty_neighbours_and_small_steps(n):
    played = frames("fluid", n=n, frames=2)
    assert neighbours(played[0], 2.5) == pytest.approx(50, abs=1)
    assert np.linalg.norm(steps(played), axis=1).max() < 0.015


def test_birds_fly_as_their_neighbours_do():
    played = frames("flock", n=1000, frames=2)
    heading = steps(played) / np.linalg.norm(steps(played), axis=1, keepdims=True)
    one, other = cKDTree(centres(played[0])).query_pairs(16, output_type="ndarray").T
    assert (heading[one] * heading[other]).sum(axis=1).mean() > 0.8


def test_the_flag_sets_a_scenarios_wrap():
    assert frames("uniform", n=9, frames=1, wrap="y")[0].wrap == (False, True)
    (frame,) = frames("asteroids", n=300, frames=1, wrap="none")
    assert frame.wrap == (False, False)
    assert frame.boxes.min() >= 0


@pytest.mark.parametrize(
    ("world", "box"), [("10x12", [0, 0, 10, 12]), ("-1, 0, 9,12", [-1, 0, 9, 12])]
)
def test_the_flags_give_a_file_its_world(write, world, box):
    (frame,) = frames(write("t.csv", TABLE), wrap="x", world=world)
    assert (frame.world.tolist(), frame.wrap) == (box, (True, False))
    assert frame.boxes[0].tolist() == [-1, 4, 1, 6]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("t.csv --wrap", "Give its corners, as --world 0,0,800,600"),
        ("--wrap t.csv", "not a list of axes"),
        ("t.csv --wrap z --world 9x9", "no z"),
        ("t.csv --wrap --world 9x9x9", "the scene is 2D"),
        ("t.csv --wrap --world 0,5,9,5", "from 5 to 5 along y"),
        ("t.csv --wrap --world 9,0,0,9", "xmin 9.0 above"),
        ("uniform --wrap z", "--wrap 'z'.*no z"),
        ("uniform --world 9x9", "--set world.size"),
    ],
)
def test_flags_that_do_not_fit(cbench, write, flags, message):
    write("t.csv", TABLE)
    with pytest.raises(InputError, match=message):
        raise InputError(" ".join(cbench(f"inspect {flags}", code=2).err.split()))


def test_inspect_and_list_say_what_wraps(cbench, write):
    write("t.csv", TABLE)
    found = cbench("inspect t.csv --world 10x10 --wrap x --json").json
    assert (found["wrap"], found["world"]) == ([True, False], "recorded, wraps along x")
    listed = cbench("list --json").json["scenarios"]
    wrapping = [each["name"] for each in listed if any(each["wrap"])]
    assert wrapping == ["asteroids", "flock", "fluid"]


def test_a_suite_takes_both(write):
    write("t.csv", TABLE)
    text = "strategies: [grid]\nscenarios: [{scenario: t.csv, wrap: true, world: [10, 10]}]"
    (source,) = read_suite(Path(write("suite.yaml", text)), {}, {}).sources
    assert frames("t.csv", wrap=source.wrap, world=source.world)[0].wrap == (True, True)


@pytest.fixture
def recorded(scenario):
    scene = open_scene(scenario("size: 4, motion: {kind: linear, speed: 3}"), Options(n=300))
    write_recording(scene, Path("r.npz"))
    return "r.npz"


def test_copies_meet_as_the_sides_did_and_objects_pass_between_them(recorded):
    own, tiled = frames(recorded), frames(recorded, n=1200)
    assert (tiled[0].world.tolist(), tiled[0].wrap) == ([0, 0, 200, 120], (True, True))
    assert neighbours(tiled[-1], 8) == neighbours(own[-1], 8)
    assert np.linalg.norm(steps(tiled), axis=1) == pytest.approx(np.full(59 * 1200, 3), abs=1e-3)


@pytest.mark.parametrize("n", [0, 1, 100, 310, 700, 900])
def test_other_sizes_wrap_at_the_same_density(recorded, n):
    played = frames(recorded, n=n)
    assert {(len(frame), frame.wrap) for frame in played} == {(n, (True, True))}
    if n >= 100:
        assert periods_of(played[0]).prod() == pytest.approx(20 * n, rel=0.25)
        assert neighbours(played[-1], 8) == pytest.approx(64 * np.pi / 20, rel=0.25)


def test_a_scenario_takes_the_world_of_a_file_that_wraps(write, recorded):
    groups = "groups: [{from: r.npz}, {count: 50, motion: linear}]"
    last = frames(write("m.yaml", groups))[-1]
    assert (last.world.tolist(), last.wrap) == ([0, 0, 100, 60], (True, True))
    assert last.boxes[300:].min() < 0
    assert frames("m.yaml", wrap="none")[0].wrap == (False, False)
    with pytest.raises(InputError, match="wraps in a world of its own"):
        frames("m.yaml", sets=("world.size=[50,50]",))


def test_a_scenario_can_wrap_a_3d_file(write):
    with Recorder("r.npz", world=[1, 1, 1, 9, 9, 9]) as recorder:
        recorder.add([[0, 0, 0, 2, 2, 2]])
    (frame,) = frames(write("m.yaml", "world: {wrap: z}\ngroups: [{from: r.npz}]"), frames=1)
    assert periods_of(frame).tolist() == [0, 0, 8]


def test_a_recording_keeps_a_world_that_changes(scenario):
    source = scenario("size: 4", "[x]", "events: [{frame: 1, turn: true, scale: 2}]")
    write_recording(open_scene(source, Options(frames=2)), Path("r.npz"))
    assert [periods_of(frame).tolist() for frame in frames("r.npz")] == [[100, 0], [0, 200]]
    assert frames("r.npz", wrap="none")[1].wrap == (False, False)


@pytest.mark.parametrize("wrap", [(False, False, True), (False,) * 3])
def test_a_recording_is_written_in_the_latest_version(wrap):
    with Recorder("r.npz", world=[0, 0, 0, 9, 9, 9], wrap=wrap) as recorder:
        recorder.add([])
        recorder.add([[0, 0, 0, 1, 1, 1]])
        assert Path("r.npz.part").read_bytes().startswith(b"cbench frames 3\n")
        assert [frame.wrap for frame in frames("r.npz.part")] == [wrap, wrap]
    assert [frame.wrap for frame in frames("r.npz")] == [wrap, wrap]
    assert np.load("r.npz")["version"] == 2


def test_the_recorder_refuses_wrap_without_a_world_before_it_writes():
    with pytest.raises(InputError, match="wrap needs a world"):
        Recorder("r.npz", wrap=True)
    assert not list(Path().iterdir())
