"""glTF, with each box worked out from the specification's rules."""

import numpy as np
import pytest
from helpers import read
from made_files import TRIANGLE, Gltf, instanced
from scipy.spatial.transform import Rotation

from cbench.core import InputError
from cbench.scenarios.source import open_scene

PLAIN = [0, 0, 0, 1, 2, 3]
QUARTER_ABOUT_Z = [0, 0, 0.7071068, 0.7071068]


def box_of(file, node, *others):
    """That of the first node. A second object keeps it from being read as triangles."""
    return read(file.save([node, *others, {"mesh": 0}]))[0][2][0]


@pytest.mark.parametrize("name", ["a.gltf", "a.glb"])
def test_transforms_compose_from_the_root_down(name):
    moved = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 10, 0, 0, 1]
    nodes = [
        {"mesh": 0, "matrix": moved},
        {"children": [0.0], "mesh": 0.0, "rotation": QUARTER_ABOUT_Z, "scale": [2, 1, -1]},
    ]
    assert read(Gltf().save(nodes, name))[0][2] == [[-2, 20, -3, 0, 22, 0], [-2, 0, -3, 0, 2, 0]]


def test_instances_are_scaled_turned_and_moved_within_their_node():
    rng, file = np.random.default_rng(1), Gltf()
    moves, scales = rng.normal(size=(2, 9, 3)).astype(np.float32)
    turns = np.rint(Rotation.from_rotvec(rng.normal(size=(9, 3))).as_quat() * 32767)
    node = instanced(
        0,
        TRANSLATION=file.accessor(moves),
        ROTATION=file.accessor(turns, "int16", normalized=True),
        SCALE=file.accessor(scales),
    )
    found = read(file.save([node | {"scale": [1, 2, 3]}]))[0][2]
    for box, move, turn, scale in zip(found, moves, turns, scales, strict=True):
        corners = (Rotation.from_quat(turn).apply(TRIANGLE * scale) + move) * [1, 2, 3]
        assert box == pytest.approx([*corners.min(axis=0), *corners.max(axis=0)])


@pytest.mark.parametrize(("mode", "last"), [(5, [1, 0, 0, 3, 0, 0]), (6, [0, 0, 0, 3, 0, 0])])
def test_a_lone_strip_or_fan_gives_its_triangles(mode, last):
    file = Gltf()
    positions = file.accessor([[x, 0, 0] for x in (99, 3, 2, 1, 0)])
    indices = file.accessor([4, 3, 2, 1], "uint8")
    mesh = file.mesh({"attributes": {"POSITION": positions}, "indices": indices, "mode": mode})
    assert read(file.save([{"mesh": mesh}]))[0][2] == [[0, 0, 0, 2, 0, 0], last]
    assert box_of(file, {"mesh": mesh}) == [0, 0, 0, 3, 0, 0]


def test_quantized_positions_that_are_interleaved():
    file = Gltf()
    rows = np.int8([[9, -128, 0, 0], [9, 127, 0, 0], [9, 0, 127, 0]])
    view = file.view(rows, byteStride=4)
    positions = file.accessor(rows[:, 1:], "int8", normalized=True, bufferView=view, byteOffset=1)
    file.root["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_materials_unlit"]
    mesh = file.mesh({"attributes": {"POSITION": positions}})
    assert box_of(file, {"mesh": mesh}) == [-1, 0, 0, 1, 1, 0]


def test_a_sparse_morph_target_takes_the_weight_of_its_node_or_else_its_mesh():
    file = Gltf()
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(np.uint8([1])), "componentType": 5121},
        "values": {"bufferView": file.view(np.float32([8, 0, 0]))},
    }
    target = {"POSITION": file.accessor(TRIANGLE, bufferView=None, sparse=sparse)}
    mesh = file.mesh({"attributes": {"POSITION": 0}, "targets": [target]}, weights=[0.5])
    assert box_of(file, {"mesh": mesh}) == [0, 0, 0, 5, 2, 3]
    assert box_of(file, {"mesh": mesh, "weights": [1]}) == [0, 0, 0, 9, 2, 3]


def test_a_skinned_mesh_follows_its_joints_and_not_its_node():
    file = Gltf()
    joints = file.accessor([[0, 1, 0, 0]] * 3, "uint8")
    weights = file.accessor([[1, 0, 0, 0], [0.5, 0.5, 0, 0], [1, 0, 0, 0]])
    bind = np.eye(4)
    bind[3, 0] = -2
    file.root["skins"] = [
        {"joints": [1, 2], "inverseBindMatrices": file.accessor([np.eye(4), bind])}
    ]
    mesh = file.mesh({"attributes": {"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights}})
    bones = {"translation": [0, 5, 0], "children": [2]}, {"translation": [10, 0, 0]}
    node = {"mesh": mesh, "skin": 0, "translation": [99, 0, 0]}
    assert box_of(file, node, *bones) == [0, 5, 0, 5, 7, 3]


def test_what_is_left_out_is_said():
    file = Gltf()
    line = {"attributes": {"POSITION": file.accessor([[50, 0, 0], [60, 0, 0]])}, "mode": 1}
    nodes = [
        {"mesh": file.mesh({"attributes": {"POSITION": 0}}, line)},
        {"mesh": 0},
        {"children": [3], "extensions": {"KHR_node_visibility": {"visible": False}}},
        {"mesh": 0},
        {"mesh": 0},
    ]
    scenes = [{"nodes": [4]}, {"nodes": [0, 1, 2]}]
    name = file.save(nodes, scene=1, scenes=scenes, animations=[{}], extensionsUsed=["ACME_bend"])
    assert read(name)[0][2] == [PLAIN, PLAIN]
    said = " ".join(open_scene(name).notes)
    for words in ("scene 1", "1 mesh node outside", "1 node hidden", "lines", "animation", "ACME"):
        assert words in said


@pytest.mark.parametrize(
    ("nodes", "more", "message"),
    [
        ([{"mesh": 0}], {"extensionsRequired": ["ACME_bend"]}, "extension 'ACME_bend'"),
        ([{"mesh": 0}], {"extensionsRequired": ["KHR_meshopt_compression"]}, "without compression"),
        ([{"mesh": 0}], {"asset": {"version": "1.0"}}, "version '1'"),
        ([{"mesh": 0}], {"asset": {"version": "2.1", "minVersion": "2.1"}}, "version '2.1'"),
        ([{"mesh": -1}], {}, "meshes: there is no entry -1"),
        ([{"children": [1]}, {"children": [0], "mesh": 0}], {}, "circle"),
        ([{"children": [1, 1]}, {"mesh": 0}], {}, "node 1: it is a child twice"),
        ([{}], {}, "shows no triangles"),
    ],
)
def test_refusals(nodes, more, message):
    with pytest.raises(InputError, match=message):
        open_scene(Gltf().save(nodes, **more))


def test_an_accessor_may_not_read_past_its_view():
    file = Gltf()
    mesh = file.mesh({"attributes": {"POSITION": file.accessor(TRIANGLE * 2, bufferView=0)}})
    with pytest.raises(InputError, match=r"accessor 1: .* too small for 6"):
        open_scene(file.save([{"mesh": mesh}]))
