"""The transforms of a glTF file's nodes, and of the instances that a node draws.

A transform is a 4 by 4 matrix, which multiplies a column vector from the left.
"""

from typing import Any

import numpy as np

from ...core.frame import Array
from .gltf_file import GltfFile

_IDENTITY_TRS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


class Hierarchy:
    """The node tree: its roots, each node's world transform, and which nodes are hidden."""

    def __init__(self, file: GltfFile) -> None:
        nodes = file.root.get("nodes", [])
        self.parents: dict[int, int] = {}
        for index, node in enumerate(nodes):
            for child in node.get("children", ()):
                file.item("nodes", child)
                if child in self.parents:
                    raise file.error(f"node {child}", "it is a child twice, which glTF forbids")
                self.parents[child] = index
        self.roots = [index for index in range(len(nodes)) if index not in self.parents]
        self.transforms = _local_transforms(nodes)
        self.hidden: set[int] = set()
        self._nodes = nodes
        top_down = self.subtrees(self.roots)
        if len(top_down) < len(nodes):
            first = min(set(range(len(nodes))) - set(top_down))
            raise file.error(f"node {first}", "its ancestors form a circle")
        for index in top_down:
            parent = self.parents.get(index)
            if parent is not None:
                self.transforms[index] = self.transforms[parent] @ self.transforms[index]
            visible = extension(nodes[index], "KHR_node_visibility").get("visible", True)
            if parent in self.hidden or not visible:
                self.hidden.add(index)

    def subtrees(self, roots: list[int]) -> list[int]:
        """Return `roots` and their descendants, each once. A child comes after its parent."""
        found, seen = list(dict.fromkeys(roots)), set(roots)
        for index in found:
            found += [
                child for child in self._nodes[index].get("children", ()) if child not in seen
            ]
        return found


def extension(entry: dict[str, Any], name: str) -> dict[str, Any]:
    return entry.get("extensions", {}).get(name, {})


def _local_transforms(nodes: list[dict[str, Any]]) -> Array:
    parts = [
        np.array([node.get(key, default) for node in nodes], float).reshape(
            len(nodes), len(default)
        )
        for key, default in _IDENTITY_TRS.items()
    ]
    transforms = _compose(*parts)
    for index, node in enumerate(nodes):
        if "matrix" in node:
            transforms[index] = np.array(node["matrix"], float).reshape(4, 4).T
    return transforms


def _compose(translation: Array, rotation: Array, scale: Array) -> Array:
    """Build transforms that scale, then rotate by a quaternion (x, y, z, w), then translate."""
    x, y, z, w = rotation.T
    xx, yy, zz, ww = x * x, y * y, z * z, w * w
    entries = [
        [ww + xx - yy - zz, 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), ww - xx + yy - zz, 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), ww - xx - yy + zz],
    ]
    # Dividing by the squared length makes a 90° rotation exact, even from a rounded quaternion.
    squared_length = xx + yy + zz + ww
    rotations = np.moveaxis(np.array(entries) / squared_length, 2, 0)
    rotations[squared_length == 0] = np.eye(3)
    transforms = np.zeros((len(x), 4, 4))
    transforms[:, :3, :3] = rotations * scale[:, None, :]
    transforms[:, :3, 3] = translation
    transforms[:, 3, 3] = 1
    return transforms


def instance_count(file: GltfFile, index: int) -> int | None:
    """Return a node's number of GPU instances, or None if it does not use instancing."""
    counts = set(map(file.count, _instance_accessors(file, index).values()))
    if len(counts) > 1:
        raise file.error(f"node {index}", "the attributes of its instances differ in length")
    return counts.pop() if counts else None


def instance_transforms(file: GltfFile, index: int, rows: Array) -> Array:
    """Return the transforms of the instances `rows` of a node, relative to that node."""
    accessors, parts = _instance_accessors(file, index), []
    for key, default in _IDENTITY_TRS.items():
        if key.upper() in accessors:
            parts.append(file.floats(accessors[key.upper()], f"VEC{len(default)}", rows))
        else:
            parts.append(np.tile(np.array(default, float), (len(rows), 1)))
    return _compose(*parts)


def _instance_accessors(file: GltfFile, index: int) -> dict[str, int]:
    return extension(file.item("nodes", index), "EXT_mesh_gpu_instancing").get("attributes", {})
