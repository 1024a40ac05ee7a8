"""Where the nodes of a glTF file are, and the instances that a node draws.

A transform is a 4 by 4 matrix, which multiplies a column vector from the left.
"""

from typing import Any

import numpy as np

from ...core.frame import Array
from .gltf_file import GltfFile

_UNMOVED = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Hierarchy:
    """Of every node: its transform in the world, its root, and whether it is hidden."""

    def __init__(self, file: GltfFile) -> None:
        nodes = file.root.get("nodes", [])
        self.parents: dict[int, int] = {}
        for index, node in enumerate(nodes):
            for child in node.get("children", ()):
                file.item("nodes", child)
                if child in self.parents:
                    raise file.fault(f"node {child}", "it is a child twice, which glTF forbids")
                self.parents[child] = index
        self.roots = [index for index in range(len(nodes)) if index not in self.parents]
        self.transforms = _local_transforms(nodes)
        self.hidden: set[int] = set()
        self._nodes = nodes
        downward = self.below(self.roots)
        if len(downward) < len(nodes):
            first = min(set(range(len(nodes))) - set(downward))
            raise file.fault(f"node {first}", "its ancestors form a circle")
        for index in downward:
            parent = self.parents.get(index)
            if parent is not None:
                self.transforms[index] = self.transforms[parent] @ self.transforms[index]
            visible = extension(nodes[index], "KHR_node_visibility").get("visible", True)
            if parent in self.hidden or not visible:
                self.hidden.add(index)

    def below(self, tops: list[int]) -> list[int]:
        """These nodes and their descendants, each once. A child comes after its parent."""
        found, seen = list(dict.fromkeys(tops)), set(tops)
        for index in found:
            found += [
                child for child in self._nodes[index].get("children", ()) if child not in seen
            ]
        return found


def extension(holder: dict[str, Any], name: str) -> dict[str, Any]:
    return holder.get("extensions", {}).get(name, {})


def _local_transforms(nodes: list[dict[str, Any]]) -> Array:
    parts = [
        np.array([node.get(key, default) for node in nodes], float).reshape(
            len(nodes), len(default)
        )
        for key, default in _UNMOVED.items()
    ]
    transforms = _composed(*parts)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            transforms[index] = np.array(node["matrix"], float).reshape(4, 4).T
    return transforms


def _composed(translation: Array, rotation: Array, scale: Array) -> Array:
    """Transforms that scale, then rotate by a quaternion (x, y, z, w), and then translate."""
    x, y, z, w = rotation.T
    xx, yy, zz, ww = x * x, y * y, z * z, w * w
    turn = [
        [ww + xx - yy - zz, 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), ww - xx + yy - zz, 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), ww - xx - yy + zz],
    ]
    # Dividing by the squared length makes a quarter turn exact, though its quaternion was rounded.
    squared = xx + yy + zz + ww
    turns = np.moveaxis(np.array(turn) / squared, 2, 0)
    turns[squared == 0] = np.eye(3)
    transforms = np.zeros((len(x), 4, 4))
    transforms[:, :3, :3] = turns * scale[:, None, :]
    transforms[:, :3, 3] = translation
    transforms[:, 3, 3] = 1
    return transforms


def instance_count(file: GltfFile, index: int) -> int | None:
    """None for a node that draws its mesh once, in the ordinary way."""
    counts = set(map(file.count, _instance_accessors(file, index).values()))
    if len(counts) > 1:
        raise file.fault(f"node {index}", "the attributes of its instances differ in length")
    return counts.pop() if counts else None


def instance_transforms(file: GltfFile, index: int, rows: Array) -> Array:
    """Of some of a node's instances, within that node."""
    accessors, parts = _instance_accessors(file, index), []
    for key, default in _UNMOVED.items():
        if key.upper() in accessors:
            parts.append(file.floats(accessors[key.upper()], f"VEC{len(default)}", rows))
        else:
            parts.append(np.tile(np.array(default, float), (len(rows), 1)))
    return _composed(*parts)


def _instance_accessors(file: GltfFile, index: int) -> dict[str, int]:
    return extension(file.item("nodes", index), "EXT_mesh_gpu_instancing").get("attributes", {})
