"""Arrays, JSON, meshes and Broadmark scenes; mixing, growing and inspecting."""

import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import read

from cbench.core import InputError
from cbench.harness.commands.inspect import inspect
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.recording.archive import write_recording
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

A, B = [0, 0, 2, 1], [1, 0.5, 3, 4]


def boxes_of(source, **options):
    return [boxes for _, _, boxes, _ in read(source, **options)]


def test_arrays_of_one_frame_or_many():
    np.save("one.npy", np.float32([A, B]))
    np.save("many.npy", np.asfortranarray([[A, B], [B, A]]))
    np.savez_compressed("named.npz", boxes=[[A, B], [B, A]], ids=[5, 6], layers=[[0, 1], [1, 1]])
    np.savez("bare.npz", np.int16([[1, 1, 2, 2]]))
    assert (boxes_of("one.npy"), open_scene("one.npy").dtype) == ([[A, B]], "float32")
    assert boxes_of("many.npy") == [[A, B], [B, A]]
    assert read("named.npz")[1] == (1, [5, 6], [B, A], ["1", "1"])
    assert boxes_of("bare.npz", columns="x,y,w,h") == [[[1, 1, 3, 3]]]


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.zeros((3, 5)), "--columns"), (np.zeros(4), "shape"), (np.array([{}]), "pickled")],
)
def test_bad_arrays(array, message):
    np.save("a.npy", array)
    with pytest.raises(InputError, match=message):
        open_scene("a.npy")


def test_arrays_that_are_cut_short_or_unpack_past_the_limit(tmp_path, monkeypatch):
    np.save("a.npy", np.zeros((99, 4)))
    (tmp_path / "a.npy").write_bytes((tmp_path / "a.npy").read_bytes()[:-8])
    with pytest.raises(InputError, match="cut short"):
        open_scene("a.npy")
    with zipfile.ZipFile("bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("boxes.npy", b"\0" * 99)
        archive.infolist()[0].file_size = 3_000_000_000
    with pytest.raises(InputError, match="unpacks to 3,000,000,000"):
        open_scene("bomb.npz")


OBJECTS = [{"X": 0, "y": 0, "width": 2, "height": 1}, {"x": 1, "y": 0.5, "width": 2, "height": 3.5}]


@pytest.mark.parametrize(
    ("items", "frames"),
    [
        ([A, B], [[A, B]]),
        ([[A, B], [], [B]], [[A, B], [], [B]]),
        (OBJECTS, [[A, B]]),
        ([OBJECTS, OBJECTS[1:]], [[A, B], [B]]),
        ([{"frame": 2, "box": B}, {"frame": 1, "box": A}], [[A], [B]]),
        ([{"frame": 7, "boxes": [A, B], "ids": ["p", "q"]}], [[A, B]]),
        ([{"min": A[:2], "max": {"x": 2, "y": 1}}], [[A]]),
    ],
)
def test_json_and_json_lines(write, items, frames):
    assert boxes_of(write("b.json", json.dumps(items, indent=1))) == frames
    assert boxes_of(write("b.json", json.dumps({"frames": items}))) == frames
    assert boxes_of(write("b.jsonl", "\r\n\r\n".join(map(json.dumps, items)))) == frames


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("b.json", "[[0, 0, 1, 1],\n[0, 0,", "line 2, column 7: not valid JSON"),
        ("b.json", '[{"bbox": [0, 0, 1, 1]}]', "corners or sizes"),
        ("b.json", "[[0, 0, 1, 1], [0, 0, 1, null]]", "box no. 2.*empty"),
        ("b.json", "[[0, 0, 1, 1], [0, 0, 0, 1, 1, 1]]", "box no. 1"),
        ("b.json", '{"objects": [[0, 0, 1, 1]], "walls": [[0, 0, 1, 1]]}', "'walls' would not"),
        ("b.json", '{"player": [[0, 0, 1, 1]]}', "'player' would not"),
        ("b.json", "[" * 100_000, "too deep"),
        ("b.jsonl", '[0, 0, 1, 1]\n\n[0, 0, 1, "x"]', "line 3.*not a number"),
    ],
)
def test_bad_json(write, name, text, message):
    with pytest.raises(InputError, match=message):
        open_scene(write(name, text))


def test_a_broadmark_scene(write):
    def box(shift):
        return struct.pack("<8f", shift, 1, 2, 0, 4, 5, 6, 0)

    data = b"falling".ljust(256, b"\0") + struct.pack("<4i", 2, 1, 0, 0) + box(-9)
    data += box(0) + box(1) + box(2) + box(3)
    assert boxes_of(write("s.aabbs", data))[1] == [[2, 1, 2, 4, 5, 6], [3, 1, 2, 4, 5, 6]]
    assert next(open_scene("s.aabbs").frames()).world.tolist() == [-9, 1, 2, 4, 5, 6]
    with pytest.raises(InputError, match="cut short"):
        open_scene(write("cut.aabbs", data[:-1]))


def test_a_mesh_gives_a_box_for_each_triangle_in_order(write):
    pytest.importorskip("trimesh")
    corners = "0 0 0\n1 0 0\n1 2 0\n0 2 3\n"
    obj = "".join(f"v {line}\n" for line in corners.splitlines())
    obj += "vt 0 0\nusemtl z\nf 1/1 2/1 3/1 4/1\nusemtl a\nf -3 -2 -1\n"
    whole, flat = [0, 0, 0, 1, 2, 3], [0, 0, 0, 1, 2, 0]
    assert boxes_of(write("m.obj", obj)) == [[flat, whole, whole]]
    axes = "".join(f"property float {axis}\n" for axis in "xyz")
    ply = f"ply\nformat ascii 1.0\nelement vertex 4\n{axes}element face 2\n"
    ply += f"property list uchar int vertex_indices\nend_header\n{corners}3 0 1 2\n3 1 2 3\n"
    assert boxes_of(write("m.ply", ply)) == [[flat, whole]]
    for name, text in (
        ("cut.ply", ply[:-8]),
        ("far.obj", obj + "f 1 2 9"),
        ("none.obj", "v 0 0 0"),
    ):
        with pytest.raises(InputError, match=name):
            open_scene(write(name, text))


def test_generated_bullets_fly_through_a_real_level(write):
    write("maps/level.csv", "id,layer,x,y,w,h\n7,wall,1000.1,500,50,300\n9,door,1300,500,50,300")
    text = """
        frames: 30
        groups:
          - from: level.csv
          - {layer: bullets, count: 200, size: 2, motion: linear}
        collide: [[bullets, wall]]
    """
    scene = open_scene(write("maps/mix.yaml", text))
    assert (scene.n, scene.dtype, scene.layer_names) == (
        202,
        "float64",
        ("wall", "door", "bullets"),
    )
    for frame in scene.frames():
        assert (frame.boxes[0, 0], frame.ids[:3].tolist()) == (1000.1, [7, 9, 10])
        assert 1000 < frame.boxes[:, 0].min() <= frame.boxes[:, 2].max() < 1350.01
        assert set((true_pairs(frame) >> 32).tolist()) == {0}
    assert open_scene("maps/mix.yaml", Options(n=1000)).n == 1000
    for setting, message in [
        ("collide=[[bullets, wal]]", "'wall'"),
        ("groups.0.size=1", "with `from`"),
    ]:
        with pytest.raises(InputError, match=message):
            open_scene("maps/mix.yaml", Options(sets=(setting,)))


@pytest.mark.parametrize("name", ["uniform", "clustered", "mostly-static", "corridor"])
@pytest.mark.parametrize("n", [700, 7500])
def test_growing_keeps_density_and_motion(tmp_path, name, n):
    write_recording(open_scene(name, Options(n=3000, frames=4)), tmp_path / "r.npz")
    scaled = open_scene("r.npz", Options(n=n))
    before, after = inspect(open_scene("r.npz")), inspect(scaled)
    assert (after["objects"], scaled.scaled_from) == (n, 3000)
    assert "scaled" in scaled.world
    assert after["pairs_per_object"] == pytest.approx(before["pairs_per_object"], rel=0.25)
    assert after["moving_share"] == pytest.approx(before["moving_share"], abs=0.03)


def test_inspect_tells_scenes_apart(cbench):
    def look(name):
        return inspect(open_scene(name, Options(n=4000, frames=12)))

    assert look("uniform")["clustering"] == pytest.approx(1, abs=0.05)
    assert look("uniform")["pairs_per_object"] == pytest.approx(2 * 0.06, rel=0.1)
    assert look("clustered")["clustering"] > 4
    assert look("mostly-static")["moving_share"] == 0.05
    assert look("mixed-sizes")["size_spread"] > 50
    assert look("bullet-hell")["churn"] == pytest.approx(0.85 / 60 + 0.05 / 30, rel=0.3)
    assert cbench("inspect uniform --n 0 --frames 1 --json").json["size"] is None


def test_named_columns_keep_an_archives_ids_and_layers():
    np.savez("a.npz", boxes=[[[0, 0, 2, 1]] * 2] * 2, ids=[70, 90], layers=[0, 1])
    assert read("a.npz", columns="x,y,w,h")[1] == (1, [70, 90], [A, A], ["0", "1"])
    assert open_scene("a.npz").layer_names == ("0", "1")
    write_recording(open_scene("a.npz"), Path("b.npz"))
    with pytest.raises(InputError, match="is a recording"):
        open_scene("b.npz", Options(columns="x,y,w,h"))


SIZED = {"x": 0, "y": 0, "w": 2, "h": 1}


@pytest.mark.parametrize(
    ("data", "meant"),
    [
        (
            [{"layer": "a", "boxes": [A]}, {"layer": "b", "boxes": [B]}],
            [(0, [0, 1], [A, B], ["a", "b"])],
        ),
        (
            [{"frame": 5, "boxes": [SIZED | {"frame": 3}, SIZED | {"frame": 7}]}],
            [(5, [0, 1], [A, A], ["default"] * 2)],
        ),
        (
            {"frames": [[A], [B]], "ids": [7], "layers": ["a"]},
            [(0, [7], [A], ["a"]), (1, [7], [B], ["a"])],
        ),
    ],
)
def test_json_keys_beside_the_boxes(write, data, meant):
    assert read(write("a.json", json.dumps(data))) == meant


@pytest.mark.parametrize(
    "box",
    [
        {"x": 9, "y": 9, "bounds": SIZED},
        {"aabb": {"min": [0, 0], "max": [2, 1]}},
        {"position": {"x": 0, "y": 0}, "size": {"width": 2, "height": 1}},
        {"min": [0, 0], "max": [2, 1], "points": [[0, 0], [2, 1]]},
    ],
)
def test_json_boxes_that_nest(write, box):
    assert boxes_of(write("a.json", json.dumps([box]))) == [[A]]


def test_json_with_two_ideas_of_a_frame_is_refused(write):
    sprites = [SIZED | {"frame": 3}, SIZED | {"frame": 7}]
    with pytest.raises(InputError, match="could be the frames"):
        open_scene(write("a.json", json.dumps([sprites, sprites])))
    with pytest.raises(InputError, match="comes again"):
        open_scene(write("a.json", json.dumps([{"layer": "a", "boxes": [A]}] * 2)))


def test_a_binary_ply_with_mixed_faces_is_never_misread(write):
    pytest.importorskip("trimesh")
    head = "ply\nformat binary_little_endian 1.0\nelement vertex 5\n"
    head += "".join(f"property float {axis}\n" for axis in "xyz")
    head += "element face 3\nproperty list uchar uchar vertex_indices\nend_header\n"
    start = head.encode() + np.arange(15, dtype="<f4").tobytes()
    assert open_scene(write("a.ply", start + bytes([4, 0, 1, 2, 3] * 3))).n == 6
    with pytest.raises(InputError, match="mixed sizes"):
        open_scene(write("b.ply", start + bytes([4, 0, 1, 2, 3, 3, 0, 1, 2, 5, 0, 1, 2, 3, 4])))


def test_growing_invents_no_pairs_by_rounding():
    np.save("far.npy", np.float32([[0, 0, 1, 1], [1, 0, 2, 1]]) + 1e6)
    assert len(true_pairs(next(open_scene("far.npy", Options(n=8)).frames()))) == 4
    np.save("vast.npy", [A, B, A, [1e18, 1e18, 1e18, 1e18]])
    with pytest.raises(InputError, match="too large"):
        open_scene("vast.npy", Options(n=16))


def test_thinning_keeps_a_rare_layer_or_says_that_it_cannot():
    corners = np.random.default_rng(1).random((1000, 2)) * 1000
    corners[[500, 501]] = [[0, 0], [999, 999]]
    layers = np.zeros(1000, int)
    for rare, notes in (([1, 0], 0), ([1, 2], 1)):
        layers[[500, 501]] = rare
        np.savez("a.npz", boxes=np.hstack([corners, corners + 9]), layers=layers)
        scene = open_scene("a.npz", Options(n=20))
        assert next(scene.frames()).layers.any()
        assert len(scene.notes) == notes
