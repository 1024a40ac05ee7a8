"""STL, binary or text, through trimesh: a box around each triangle."""

from pathlib import Path

import numpy as np

from ...core import InputError
from ..scene import Options, Scene
from .mesh import load_trimesh, scene_of_triangles


def read_stl(path: Path, options: Options) -> Scene:
    trimesh = load_trimesh(path)
    try:
        with path.open("rb") as file:
            loaded = trimesh.exchange.stl.load_stl(file)
        solids = loaded["geometry"].values() if "geometry" in loaded else [loaded]
        corners = [np.asarray(solid["vertices"], float)[solid["faces"]] for solid in solids]
    except Exception:  # a binary file of the wrong length is taken for text, and fails anywhere
        corners = []
    if not corners:
        raise InputError(f"{path} is cut short, or holds no triangles. Export it again.")
    return scene_of_triangles(np.concatenate(corners), path)
