"""glTF: a box for each object of a scene; or of a lone object, for each triangle.

An object is a node that has a mesh, or one instance of such a node.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core import InputError
from ...core.frame import Array
from ...core.limits import MAX_PLACED_VERTICES, Allowance, check_objects
from ...core.text import plural
from ..reading import listed, reporting_damage
from ..scene import Options, Scene
from .gltf_file import KNOWN_EXTENSIONS, GltfFile
from .gltf_mesh import Mesh, Pose
from .gltf_nodes import Hierarchy, extension, instance_count, instance_transforms
from .mesh import scene_of_triangles
from .rows import Rows, scene_from_rows

_BATCH = 1 << 16  # instances or vertices that are transformed at a time


class _Use(NamedTuple):
    """A node that draws triangles."""

    node: int
    pose: Pose
    instances: int | None

    @property
    def objects(self) -> int:
        return 1 if self.instances is None else self.instances


def read_gltf(path: Path, options: Options) -> Scene:
    with reporting_damage(path, "glTF file", "Export it again."):
        return _Reader(GltfFile(path)).scene()


class _Reader:
    def __init__(self, file: GltfFile) -> None:
        self._file, self._hierarchy = file, Hierarchy(file)
        self._meshes: dict[int, Mesh] = {}
        self._notes: list[str] = []

    def scene(self) -> Scene:
        path, uses = self._file.path, self._uses(self._shown_nodes())
        self._note_what_is_not_applied(uses)
        count = sum(use.objects for use in uses)
        check_objects(count, str(path))
        if count == 0:
            why = "".join(f" cbench {note}" for note in self._notes)
            raise InputError(f"{path} shows no triangles.{why} Export a scene that has a mesh.")
        if count == 1:
            return self._lone(uses[0])
        notes = (f"read a box for each of its {count:,} objects.", *self._notes)
        rows = Rows(self._boxes(uses, count), np.arange(count), unit="object", notes=notes)
        return scene_from_rows(rows, path)

    def _shown_nodes(self) -> list[int]:
        """Those of the default scene that have a mesh and are not hidden."""
        file, hierarchy = self._file, self._hierarchy
        nodes, tops, which = file.root.get("nodes", []), hierarchy.roots, file.root.get("scene", 0)
        if scenes := file.root.get("scenes"):
            tops = file.item("scenes", which).get("nodes", [])
            if len(scenes) > 1:
                self._notes.append(
                    f"read scene {which}, and no other of its {len(scenes):,} scenes."
                )
        for index in tops:
            file.item("nodes", index)
        in_scene = sorted(index for index in hierarchy.below(tops) if "mesh" in nodes[index])
        shown = [index for index in in_scene if index not in hierarchy.hidden]
        if outside := sum("mesh" in node for node in nodes) - len(in_scene):
            self._notes.append(f"left out {plural(outside, 'mesh node')} outside the scene.")
        if hidden := len(in_scene) - len(shown):
            self._notes.append(f"left out {plural(hidden, 'node')} hidden by KHR_node_visibility.")
        return shown

    def _uses(self, shown: list[int]) -> list[_Use]:
        uses, with_joints = [], {}
        for index in shown:
            node = self._file.item("nodes", index)
            number, skin, weights = node["mesh"], node.get("skin"), node.get("weights")
            if number not in self._meshes:
                self._meshes[number] = Mesh(self._file, number)
            if skin is not None and number not in with_joints:
                with_joints[number] = self._meshes[number].has_joints()
            if not with_joints.get(number):
                skin = None
            pose = Pose(number, None if weights is None else tuple(weights), skin)
            use = _Use(index, pose, instance_count(self._file, index))
            if skin is not None and use.instances is not None:
                raise InputError(
                    f"{self._file.path}, node {index}: instances of a skinned mesh are not "
                    "supported. Export each as a node."
                )
            if use.objects and self._meshes[number].triangle_count:
                uses.append(use)
        return uses

    def _note_what_is_not_applied(self, uses: list[_Use]) -> None:
        root, notes = self._file.root, self._notes
        if count := sum(mesh.left_out for mesh in self._meshes.values()):
            notes.append(
                f"left out {plural(count, 'primitive')} with no triangles, such as points or lines."
            )
        if self._file.version.partition(".")[2].strip("0."):
            notes.append(f"read only what glTF 2.0 defines, of version {self._file.version[:9]}.")
        if count := len(root.get("animations", ())):
            notes.append(f"read the pose that is stored, and not its {plural(count, 'animation')}.")
        if any(extension(root["nodes"][use.node], "MSFT_lod") for use in uses):
            notes.append("read only the highest level of detail of MSFT_lod.")
        if unknown := [x for x in root.get("extensionsUsed", ()) if x not in KNOWN_EXTENSIONS]:
            notes.append(f"did not apply these optional extensions: {listed(unknown)}.")

    def _transforms(self, use: _Use) -> Iterator[Array]:
        """Of its objects, a batch at a time."""
        node = self._hierarchy.transforms[use.node]
        if use.pose.skin is not None:
            yield np.eye(4)[None]  # Only its joints move a skinned mesh.
        elif use.instances is None:
            yield node[None]
        else:
            for start in range(0, use.instances, _BATCH):
                rows = np.arange(start, min(start + _BATCH, use.instances))
                yield node @ instance_transforms(self._file, use.node, rows)

    def _lone(self, use: _Use) -> Scene:
        mesh, path = self._meshes[use.pose.mesh], self._file.path
        check_objects(mesh.triangle_count, str(path))
        vertices, faces = mesh.triangles(use.pose, self._hierarchy.transforms)
        (transform,) = next(self._transforms(use))
        vertices = vertices @ transform[:3, :3].T + transform[:3, 3]
        note = f"read a box for each of its one object's {plural(len(faces), 'triangle')}."
        return scene_of_triangles(vertices, faces, path, (note, *self._notes))

    def _boxes(self, uses: list[_Use], count: int) -> Array:
        """In the order of the nodes, and then of their instances."""
        allowance = Allowance(
            MAX_PLACED_VERTICES, "vertices", str(self._file.path), "Export fewer or simpler meshes."
        )
        by_pose: dict[Pose, list[tuple[int, _Use]]] = defaultdict(list)
        row = 0
        for use in uses:
            by_pose[use.pose].append((row, use))
            row += use.objects
        boxes = np.empty((count, 6))
        for pose, group in by_pose.items():
            vertices = self._meshes[pose.mesh].vertices(pose, self._hierarchy.transforms)
            allowance.spend(len(vertices) * sum(use.objects for _, use in group))
            for row, use in group:
                for transforms in self._transforms(use):
                    boxes[row : row + len(transforms)] = _boxes_around(vertices, transforms)
                    row += len(transforms)
        return boxes


def _boxes_around(vertices: Array, transforms: Array) -> Array:
    """The tightest box around the vertices, as each transform places them."""
    boxes, step = np.empty((len(transforms), 6)), max(_BATCH // len(vertices), 1)
    for start in range(0, len(transforms), step):
        some, own = transforms[start : start + step, :3], boxes[start : start + step]
        own[:, :3], own[:, 3:] = np.inf, -np.inf
        for first in range(0, len(vertices), _BATCH):
            turned = some[:, :, :3].reshape(-1, 3) @ vertices[first : first + _BATCH].T
            np.minimum(own[:, :3], turned.min(axis=1).reshape(-1, 3), out=own[:, :3])
            np.maximum(own[:, 3:], turned.max(axis=1).reshape(-1, 3), out=own[:, 3:])
        own += np.tile(some[:, :, 3], 2)
    return boxes
