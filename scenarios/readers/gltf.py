"""glTF: a box for each object of a scene, or for each triangle if there is only one object.

An object is a node that has a mesh, or one instance of such a node.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_PLACED_VERTICES, ExpansionLimit, check_objects
from ...core.text import plural
from ..reader_helpers import listed, reporting_damage
from ..scene import Options, Scene
from .gltf_file import KNOWN_EXTENSIONS, GltfFile
from .gltf_mesh import Mesh, Pose
from .gltf_nodes import Hierarchy, extension, instance_count, instance_transforms
from .mesh import scene_of_triangles
from .rows import Rows, scene_from_rows

_BATCH_SIZE = 1 << 16  # This many instances or vertices are transformed at a time.


class _MeshNode(NamedTuple):
    """A node that draws triangles."""

    node: int
    pose: Pose
    instance_count: int | None

    @property
    def object_count(self) -> int:
        return 1 if self.instance_count is None else self.instance_count


def read_gltf(path: Path, options: Options) -> Scene:
    with reporting_damage(path, "glTF file", "Export it again."):
        return _Reader(GltfFile(path)).scene()


class _Reader:
    def __init__(self, file: GltfFile) -> None:
        self._file, self._hierarchy = file, Hierarchy(file)
        self._meshes: dict[int, Mesh] = {}
        self._notes: list[str] = []

    def scene(self) -> Scene:
        path, mesh_nodes = self._file.path, self._mesh_nodes(self._visible_nodes())
        self._note_ignored_features(mesh_nodes)
        count = sum(mesh_node.object_count for mesh_node in mesh_nodes)
        check_objects(count, str(path))
        if count == 0:
            reasons = "".join(f" cbench {note}" for note in self._notes)
            raise InputError(f"{path} shows no triangles.{reasons} Export a scene that has a mesh.")
        if count == 1:
            return self._single_object_scene(mesh_nodes[0])
        notes = (f"read a box for each of its {count:,} objects.", *self._notes)
        rows = Rows(self._boxes(mesh_nodes, count), np.arange(count), unit="object", notes=notes)
        return scene_from_rows(rows, path)

    def _visible_nodes(self) -> list[int]:
        """Return the nodes of the default scene that have a mesh and are not hidden."""
        file, hierarchy = self._file, self._hierarchy
        nodes, roots = file.root.get("nodes", []), hierarchy.roots
        scene_index = file.root.get("scene", 0)
        if scenes := file.root.get("scenes"):
            roots = file.item("scenes", scene_index).get("nodes", [])
            if len(scenes) > 1:
                self._notes.append(
                    f"read scene {scene_index}, and no other of its {len(scenes):,} scenes."
                )
        for index in roots:
            file.item("nodes", index)
        in_scene = sorted(index for index in hierarchy.subtrees(roots) if "mesh" in nodes[index])
        visible = [index for index in in_scene if index not in hierarchy.hidden]
        if outside := sum("mesh" in node for node in nodes) - len(in_scene):
            self._notes.append(f"left out {plural(outside, 'mesh node')} outside the scene.")
        if hidden := len(in_scene) - len(visible):
            self._notes.append(f"left out {plural(hidden, 'node')} hidden by KHR_node_visibility.")
        return visible

    def _mesh_nodes(self, visible: list[int]) -> list[_MeshNode]:
        mesh_nodes, with_joints = [], {}
        for index in visible:
            node = self._file.item("nodes", index)
            mesh_index, skin, weights = node["mesh"], node.get("skin"), node.get("weights")
            if mesh_index not in self._meshes:
                self._meshes[mesh_index] = Mesh(self._file, mesh_index)
            if skin is not None and mesh_index not in with_joints:
                with_joints[mesh_index] = self._meshes[mesh_index].has_joints()
            if not with_joints.get(mesh_index):
                skin = None
            pose = Pose(mesh_index, None if weights is None else tuple(weights), skin)
            mesh_node = _MeshNode(index, pose, instance_count(self._file, index))
            if skin is not None and mesh_node.instance_count is not None:
                raise InputError(
                    f"{self._file.path}, node {index}: instances of a skinned mesh are not "
                    "supported. Export each as a node."
                )
            if mesh_node.object_count and self._meshes[mesh_index].triangle_count:
                mesh_nodes.append(mesh_node)
        return mesh_nodes

    def _note_ignored_features(self, mesh_nodes: list[_MeshNode]) -> None:
        root, notes = self._file.root, self._notes
        if count := sum(mesh.left_out for mesh in self._meshes.values()):
            notes.append(
                f"left out {plural(count, 'primitive')} with no triangles, such as points or lines."
            )
        if self._file.version.partition(".")[2].strip("0."):
            notes.append(f"read only what glTF 2.0 defines, of version {self._file.version[:9]}.")
        if count := len(root.get("animations", ())):
            notes.append(f"read the pose that is stored, and not its {plural(count, 'animation')}.")
        if any(extension(root["nodes"][mesh_node.node], "MSFT_lod") for mesh_node in mesh_nodes):
            notes.append("read only the highest level of detail of MSFT_lod.")
        if unknown := [x for x in root.get("extensionsUsed", ()) if x not in KNOWN_EXTENSIONS]:
            notes.append(f"did not apply these optional extensions: {listed(unknown)}.")

    def _transforms(self, mesh_node: _MeshNode) -> Iterator[Array]:
        """Yield the world transforms of a node's objects, a batch at a time."""
        transform = self._hierarchy.transforms[mesh_node.node]
        if mesh_node.pose.skin is not None:
            yield np.eye(4)[None]  # Only its joints move a skinned mesh.
        elif mesh_node.instance_count is None:
            yield transform[None]
        else:
            for start in range(0, mesh_node.instance_count, _BATCH_SIZE):
                rows = np.arange(start, min(start + _BATCH_SIZE, mesh_node.instance_count))
                yield transform @ instance_transforms(self._file, mesh_node.node, rows)

    def _single_object_scene(self, mesh_node: _MeshNode) -> Scene:
        mesh, path = self._meshes[mesh_node.pose.mesh], self._file.path
        check_objects(mesh.triangle_count, str(path))
        vertices, faces = mesh.triangles(mesh_node.pose, self._hierarchy.transforms)
        (transform,) = next(self._transforms(mesh_node))
        vertices = vertices @ transform[:3, :3].T + transform[:3, 3]
        note = f"read a box for each of its one object's {plural(len(faces), 'triangle')}."
        return scene_of_triangles(vertices, faces, path, (note, *self._notes))

    def _boxes(self, mesh_nodes: list[_MeshNode], count: int) -> Array:
        """Return a box for each object, ordered by node and then by instance."""
        allowance = ExpansionLimit(
            MAX_PLACED_VERTICES, "vertices", str(self._file.path), "Export fewer or simpler meshes."
        )
        by_pose: dict[Pose, list[tuple[int, _MeshNode]]] = defaultdict(list)
        row = 0
        for mesh_node in mesh_nodes:
            by_pose[mesh_node.pose].append((row, mesh_node))
            row += mesh_node.object_count
        boxes = np.empty((count, 6))
        for pose, group in by_pose.items():
            vertices = self._meshes[pose.mesh].vertices(pose, self._hierarchy.transforms)
            allowance.spend(len(vertices) * sum(mesh_node.object_count for _, mesh_node in group))
            for row, mesh_node in group:
                for transforms in self._transforms(mesh_node):
                    boxes[row : row + len(transforms)] = _boxes_around(vertices, transforms)
                    row += len(transforms)
        return boxes


def _boxes_around(vertices: Array, transforms: Array) -> Array:
    """Return the tightest box around the vertices under each transform."""
    boxes, step = np.empty((len(transforms), 6)), max(_BATCH_SIZE // len(vertices), 1)
    for start in range(0, len(transforms), step):
        batch, batch_boxes = transforms[start : start + step, :3], boxes[start : start + step]
        batch_boxes[:, :3], batch_boxes[:, 3:] = np.inf, -np.inf
        for first in range(0, len(vertices), _BATCH_SIZE):
            transformed = batch[:, :, :3].reshape(-1, 3) @ vertices[first : first + _BATCH_SIZE].T
            np.minimum(
                batch_boxes[:, :3], transformed.min(axis=1).reshape(-1, 3), out=batch_boxes[:, :3]
            )
            np.maximum(
                batch_boxes[:, 3:], transformed.max(axis=1).reshape(-1, 3), out=batch_boxes[:, 3:]
            )
        batch_boxes += np.tile(batch[:, :, 3], 2)
    return boxes
