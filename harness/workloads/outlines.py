"""Questions as lines through (x, y) points, for the pictures of `show` and `check`."""

import numpy as np

from ...core.frame import Array
from .step import Arrays


def outlines(inputs: Arrays) -> list[Array]:
    """Returns a polyline for each question. Questions of an unknown kind are not drawn."""
    lines: list[Array] = []
    if "probes" in inputs:
        dims = inputs["probes"].shape[1] // 2
        x, y, far_x, far_y = 0, 1, dims, dims + 1
        corners = inputs["probes"][:, [x, y, far_x, y, far_x, far_y, x, far_y, x, y]]
        lines.extend(corners.reshape(-1, 5, 2))
    if "ray_starts" in inputs:
        lines.extend(np.stack([inputs["ray_starts"][:, :2], inputs["ray_ends"][:, :2]], axis=1))
    if "nearest_points" in inputs:
        lines.extend(inputs["nearest_points"][:, None, :2])
    if "within_points" in inputs:
        angles = np.linspace(0, 2 * np.pi, 41)
        # The line starts at the centre, so that it draws a radius too.
        circle = np.vstack([[0, 0], np.column_stack([np.cos(angles), np.sin(angles)])])
        centres, radii = inputs["within_points"], inputs["within_radii"]
        lines.extend(centres[:, None, :2] + radii[:, None, None] * circle)
    return lines


# In the order of the outlines: each kind of question's first input, and the input of its layers.
_KINDS = {
    "probe": ("probes", "probe_layers"),
    "ray": ("ray_starts", "ray_layers"),
    "point": ("nearest_points", "nearest_layers"),
    "circle": ("within_points", "within_layers"),
}


def kinds_and_layers(inputs: Arrays) -> tuple[list[str], list[int]]:
    """For each outline, what its question is called, and its layer or else -1."""
    kinds, layers = [], []
    for kind, (first, layers_name) in _KINDS.items():
        count = len(inputs.get(first, ()))
        kinds += [kind] * count
        layers += inputs[layers_name].tolist() if layers_name in inputs else [-1] * count
    return kinds, layers


def outline_order(first_input: str) -> int:
    """Where the questions that have this first input come among the outlines."""
    return [first for first, _ in _KINDS.values()].index(first_input)
