"""The triangles of a glTF mesh, in the pose that a node's morph weights and skin give it."""

from typing import Any, NamedTuple

import numpy as np

from ...core.frame import Array
from ...core.progress import watcher
from .gltf_file import GltfFile

# These primitive modes draw triangles. Lower modes draw points and lines.
_TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = 4, 5, 6


class Pose(NamedTuple):
    """What determines a mesh's vertices. Nodes with equal poses have the same vertices."""

    mesh: int
    weights: tuple[float, ...] | None  # None selects the mesh's default morph weights.
    skin: int | None


class Mesh:
    """A glTF mesh. The constructor reads no buffer, so `triangle_count` can be checked first."""

    def __init__(self, file: GltfFile, index: int) -> None:
        self._file, self._where = file, f"mesh {index}"
        mesh = file.item("meshes", index)
        self._weights = mesh.get("weights", ())
        self._primitives: list[dict[str, Any]] = []
        self.triangle_count = self.left_out = 0
        for primitive in mesh["primitives"]:
            if count := self._count_triangles(primitive):
                self._primitives.append(primitive)
                self.triangle_count += count
            else:
                self.left_out += 1

    def _count_triangles(self, primitive: dict[str, Any]) -> int:
        mode, positions = primitive.get("mode", _TRIANGLES), primitive["attributes"].get("POSITION")
        if mode not in range(_TRIANGLE_FAN + 1):
            raise self._file.error(self._where, "a primitive's mode is not one of glTF 2.0")
        if positions is None or mode < _TRIANGLES:
            return 0
        if "bufferView" not in self._file.item("accessors", positions):
            self._file.refuse_compression(primitive.get("extensions", {}))
        corners = self._file.count(primitive.get("indices", positions))
        if mode != _TRIANGLES:
            return max(corners - 2, 0)
        if corners % 3:
            raise self._file.error(self._where, f"{corners:,} corners do not make whole triangles")
        return corners // 3

    def vertices(self, pose: Pose, node_transforms: Array) -> Array:
        """Return the (n, 3) vertices that some triangle uses.

        `node_transforms` holds each node's world transform.
        """
        parts = []
        for primitive in self._primitives:
            rows = self._indices(primitive)
            if rows is not None:
                rows.sort()
                rows = rows[np.append(True, rows[1:] != rows[:-1])]
            parts.append(self._posed(primitive, rows, pose, node_transforms))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def triangles(self, pose: Pose, node_transforms: Array) -> tuple[Array, Array]:
        """Return the vertices, and (n, 3) indices into them, in the order of the file."""
        vertices, faces, total = [], [], 0
        for primitive in self._primitives:
            rows = self._indices(primitive)
            if rows is None:
                vertices.append(self._posed(primitive, None, pose, node_transforms))
                corners = np.arange(len(vertices[-1]))
            else:
                used, corners = np.unique(rows, return_inverse=True)
                vertices.append(self._posed(primitive, used, pose, node_transforms))
            faces.append(_faces(corners + total, primitive.get("mode", _TRIANGLES)))
            total += len(vertices[-1])
        return np.concatenate(vertices), np.concatenate(faces)

    def _indices(self, primitive: dict[str, Any]) -> Array | None:
        if "indices" not in primitive:
            return None
        return self._file.integers(primitive["indices"], "SCALAR")[:, 0]

    def _posed(
        self, primitive: dict[str, Any], rows: Array | None, pose: Pose, node_transforms: Array
    ) -> Array:
        file = self._file
        positions = file.floats(primitive["attributes"]["POSITION"], "VEC3", rows)
        weights = self._weights if pose.weights is None else pose.weights
        for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
            if weight and "POSITION" in target:
                positions += weight * file.floats(target["POSITION"], "VEC3", rows)
        if pose.skin is None:
            return positions
        return self._skinned(positions, primitive["attributes"], rows, pose.skin, node_transforms)

    def has_joints(self) -> bool:
        """Whether the mesh can use a skin. Some exporters give a skin to a mesh that cannot."""
        with_joints = ["JOINTS_0" in primitive["attributes"] for primitive in self._primitives]
        if any(with_joints) and not all(with_joints):
            raise self._file.error(self._where, "it has a skin, but a primitive lacks JOINTS_0")
        return any(with_joints)

    def _skinned(
        self,
        positions: Array,
        attributes: dict[str, int],
        rows: Array | None,
        index: int,
        node_transforms: Array,
    ) -> Array:
        """Return world positions. Each is the weighted mean of where the vertex's joints put it."""
        file, skin = self._file, self._file.item("skins", index)
        for joint in skin["joints"]:
            file.item("nodes", joint)
        matrices = node_transforms[skin["joints"]]
        if "inverseBindMatrices" in skin:
            binds = file.floats(skin["inverseBindMatrices"], "MAT4", np.arange(len(matrices)))
            matrices = matrices @ binds.reshape(-1, 4, 4).transpose(0, 2, 1)
        moved, total = np.zeros_like(positions), np.zeros((len(positions), 1))
        for name in attributes:
            if not name.startswith("JOINTS_"):
                continue
            joints = file.integers(attributes[name], "VEC4", rows)
            weights = file.floats(attributes[name.replace("JOINTS", "WEIGHTS")], "VEC4", rows)
            joints[weights == 0] = 0
            if joints.min() < 0 or joints.max() >= len(matrices):
                raise file.error(self._where, f"it names a joint that skin {index} lacks")
            for joint, weight in zip(joints.T, weights.T, strict=True):
                for axis in range(3):
                    row = matrices[joint, axis]
                    moved[:, axis] += weight * ((row[:, :3] * positions).sum(axis=1) + row[:, 3])
            total += weights.sum(axis=1, keepdims=True)
        if not total.all():
            watcher().warn(
                f"{file.path}, {self._where}: some vertices have no weight on any joint, and are "
                "left where they are stored."
            )
        return np.where(total != 0, moved / total, positions)


def _faces(corners: Array, mode: int) -> Array:
    if mode == _TRIANGLES:
        return corners.reshape(-1, 3)
    firsts = corners[:-2] if mode == _TRIANGLE_STRIP else np.full(len(corners) - 2, corners[0])
    return np.stack([firsts, corners[1:-1], corners[2:]], axis=1)
