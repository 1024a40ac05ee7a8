"""Scenario files, and the scenes that they generate."""

import itertools

import numpy as np
import pytest

from cbench.core import Frame, InputError
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import builtin_names, open_scene
from cbench.strategies import create

DESIGN_EXAMPLE = """\
version: 1
name: bullet-hell
n: 5000
frames: 120
seed: 1
world: {size: [1920, 1080]}
groups:
  - {layer: player, count: 1, size: 24, motion: {kind: wander, speed: 4}}
  - {layer: enemies, share: 0.1, size: [16, 48], place: uniform}
  - layer: bullets
    share: 0.9
    size: [3, 6]
    place: {kind: clustered, clusters: 8}
    motion: {kind: linear, speed: [2, 9]}
    lifetime: [30, 90]
collide: [[player, bullets], [player, enemies]]
events:
  - {frame: 60, collide: [[player, enemies]]}
"""


def frames(source, **options):
    return list(open_scene(source, Options(**options)).frames())


def sides(frame):
    return frame.boxes[:, frame.dims :] - frame.boxes[:, : frame.dims]


@pytest.mark.parametrize("name", builtin_names())
def test_built_ins_are_valid_and_reproducible(name):
    for n in (0, 1, 300):
        first, again = frames(name, n=n, frames=4), frames(name, n=n, frames=4)
        for a, b in zip(first, again, strict=True):
            held = len(Frame(a.boxes, a.ids, a.layers, a.collides, a.world))
            assert held <= n if name in ("pickups", "fireworks") else held == n
            assert a.boxes.dtype == "float32"
            assert np.array_equal(a.boxes, b.boxes)
    assert not np.array_equal(first[0].boxes, frames(name, n=300, frames=1, seed=2)[0].boxes)


def test_the_world_grows_with_n_at_six_percent():
    for n in (500, 50_000):
        (frame,) = frames("uniform", n=n, frames=1)
        assert sides(frame).prod(axis=1).sum() / frame.world[2:].prod() == pytest.approx(0.06, 0.01)


def test_straddlers_stay_on_split_lines_as_they_move():
    played = frames("line-straddling", n=4000, frames=200)
    assert np.abs(played[-1].boxes - played[0].boxes)[:2000].max(axis=1).mean() > 100
    for frame in played[::20]:
        lines = frame.boxes[:2000].astype(float) / frame.world[2] * 16  # those of four levels
        assert (np.ceil(lines[:, :2]) <= lines[:, 2:]).any(axis=1).all()
        tree = create("quadtree:max_objects=3")
        tree.update(frame)
        assert tree.counters()["in_parents"] >= 2000


def test_straddling_keeps_its_pairs_per_object_as_n_grows():
    sizes = (1000, 4000, 20_000, 200_000)
    each = [len(true_pairs(frames("line-straddling", n=n, frames=1)[0])) / n for n in sizes]
    assert max(each) < 1.25 * min(each)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_mixed_sizes_spans_a_hundredfold(seed):
    widths = sides(frames("mixed-sizes", n=100_000, frames=1, seed=seed)[0])[:, 0]
    assert widths.max() >= 100 * np.median(widths)


def test_in_mostly_static_one_in_twenty_moves():
    before, after = frames("mostly-static", n=2000, frames=2)
    assert (before.boxes != after.boxes).any(axis=1).sum() == 100


def test_pile_up_comes_to_rest_in_a_heap():
    played = frames("pile-up", n=1000, frames=200)
    assert played[-1].boxes[:, 1].max() < 0.07 * played[-1].world[3] < played[0].boxes[:, 1].max()
    assert np.array_equal(played[-1].boxes, played[-2].boxes)


def test_layers_lifetimes_and_events(write):
    played = frames(write("game.yaml", DESIGN_EXAMPLE))
    assert np.bincount(played[0].layers).tolist() == [1, 500, 4499]
    assert played[0].world.tolist() == [0, 0, 1920, 1080]
    assert (played[59].collides[0, 2], played[60].collides[0, 2]) == (True, False)
    assert len(set(played[0].ids) & set(played[90].ids)) == 501
    assert len(set(played[90].ids)) == 5000


@pytest.mark.parametrize("dims", [2, 3])
def test_every_combination_stays_in_its_world(write, dims):
    sizes = ["4", "[2, 9]", "{kind: heavy-tailed, max: 50}", "thin"]
    places = [
        "uniform",
        "clustered",
        "line-straddling",
        "lattice",
        "ring",
        "{kind: lattice, pitch: 9, run: 3}",
    ]
    motions = ["static", "linear", "wander", "gravity", "along-line"]
    groups = [
        f"- {{size: {s}, place: {p}, motion: {m}, lifetime: [2, 40]}}"
        for s, p, m in itertools.product(sizes, places, motions)
    ]
    source = write("all.yaml", "\n".join([f"dims: {dims}", "groups:", *groups]))
    for frame in frames(source, n=1200, frames=12):
        assert Frame(frame.boxes, frame.ids).dims == dims
        assert frame.boxes.min() >= 0
        assert (frame.boxes[:, dims:] <= frame.world[dims:] * (1 + 1e-6)).all()


def test_ring_and_lattice_have_their_shapes(write):
    text = "world: {size: [1000, 1000]}\ngroups: [{size: 2, place: %s}]"
    (ring,) = frames(write("ring.yaml", text % "ring"), n=400, frames=1)
    radii = np.linalg.norm(ring.boxes[:, :2] + 1 - 500, axis=1)
    assert 349 < radii.min() < radii.max() < 451
    (lattice,) = frames(write("lattice.yaml", text % "lattice"), n=400, frames=1)
    assert len(np.unique(lattice.boxes[:, 0])) == len(np.unique(lattice.boxes[:, 1])) == 20
    assert len(true_pairs(lattice)) == 0


def test_counts_alone_are_n_and_scale_to_it(write):
    source = write("s.yaml", "groups: [{layer: a, count: 10}, {layer: b, count: 30}]")
    assert open_scene(source).n == 40
    assert np.bincount(frames(source, n=400, frames=1)[0].layers).tolist() == [100, 300]


def test_set_overrides_any_key(write):
    sets = (
        "world.coverage=0.5",
        "groups.bullets.size=2",
        "groups[1].place.kind=ring",
        "groups.2.motion.kind=static",
        "groups.enemies.count=7",
        "n=1e3",
        "events=[]",
    )
    before, after = frames(write("game.yaml", DESIGN_EXAMPLE), sets=sets, frames=2)
    assert np.bincount(before.layers).tolist() == [1, 7, 992]
    assert sides(before)[8:] == pytest.approx(2, abs=1e-4)
    assert before.world[2] < 300
    assert (before.boxes == after.boxes)[before.ids == after.ids][8:].all()


def test_collide_replaces_the_table_and_the_events():
    for frame in frames("bullet-hell", n=50, frames=62, collide="Bullets:bullets")[::61]:
        assert np.argwhere(frame.collides).tolist() == [[3, 3]]
    with pytest.raises(InputError, match="Did you mean 'bullets'"):
        open_scene("bullet-hell", Options(collide="player:bulets"))


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: f"# caf\u00e9\n---\n{text}\n\n---\n".encode("cp1252"),
        lambda text: text.replace("groups", "Groups").replace("wander", "Wander").encode(),
        lambda text: text.replace("5000", "5k").replace("size: 24", "size: '24'").encode(),
    ],
)
def test_a_file_as_people_save_it(write, save):
    clean = frames(write("clean.yaml", DESIGN_EXAMPLE), frames=2)[1]
    assert np.array_equal(
        frames(write("s.yml", save(DESIGN_EXAMPLE)), frames=2)[1].boxes, clean.boxes
    )


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "groups:\n  - size: 4\n    moton: linear",
            r"line 3: groups\.0\.moton: .*Did you mean 'motion'",
        ),
        ("groups:\n  - place:\n      kind: clusterd", "line 3: .*Did you mean 'clustered'"),
        ("groups:\n  - {}\n  - size: [9, 2]", r"line 3: groups\.1\.size: 9 is more than 2"),
        ("groups:\n  - size: -1", "line 2: .*greater than or equal to 0"),
        ("groups:\n  - size: .nan", "line 2: .*finite"),
        ("groups:\n  - {count: 1, share: 1}", "line 2: .*not both"),
        ("n: true\ngroups: [{}]", "line 1: n: .*a number"),
        ("n: 1e12\ngroups: [{}]", "line 1: n: .*past the limit"),
        ("n: 1\nn: 2\ngroups: [{}]", "line 2: .*duplicate key"),
        ("n: 1", "'groups' is missing"),
        ("", "found nothing"),
        ("- a", "keys and values"),
        ("groups:\n\t- {}", "line 2: not valid YAML"),
        ("groups: [{layer: a}]\ncollide:\n  - [a, b]", "line 3: .*no layer 'b'"),
        ("rows: sorted\ngroups: [{}]", "line 1: rows: .*swap-with-last"),
        ("groups: [{}]\nevents:\n  - {frame: 3}", "line 3: .*does nothing"),
        (
            "groups: [{}]\nevents: [{frame: 3, change_layer: {from: a, to: b}}]",
            "line 2: .*no layer 'a'",
        ),
        ("dims: 3\ngroups: [{solid: box}]", "line 2: .*2D only"),
        ("groups: [{solid: box, motion: gravity}]", "line 1: .*static, linear or along-line"),
        ("groups: [{pool: {at: [1, 2, 3]}}]", "line 1: .*give 2 numbers"),
        ("version: 2\nfuture: 1", "line 1: .*Upgrade"),
        ("groups: !!python/object/apply:os.getcwd []", "line 1: the tag"),
        ("groups: &a [*a]", "line 1: .*anchor"),
        ("groups: " + "[" * 500 + "]" * 500, "nested past the limit"),
        pytest.param(BOMB, "aliases expanded", id="bomb"),
        pytest.param("#" * 1_000_001, "bytes is past the limit", id="huge"),
    ],
)
def test_bad_files_name_the_line_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=rf"^bad\.yaml.*{message}"):
        open_scene(write("bad.yaml", text))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("frame=3", "--set 'frame=3'.*Did you mean 'frames'"),
        ("groups.4.size=1", "no item '4'"),
        ("groups.0.size=big", "--set .*unknown kind"),
        ("wrold.size=[1,1]", "--set .*Did you mean 'world'"),
        ("n", "key=value"),
    ],
)
def test_a_bad_set_blames_the_flag(setting, message):
    with pytest.raises(InputError, match=message):
        open_scene("uniform", Options(sets=(setting,)))
