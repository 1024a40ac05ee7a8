"""Which column of a table is which, and how its numbers make boxes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..core import InputError
from ..core.errors import suggest
from ..core.frame import Array

LABELS = ("frame", "id", "layer")
_CORNERS = ("xmin", "ymin", "zmin", "xmax", "ymax", "zmax")
_SYNONYMS = {f"{name[1:]}{name[0]}": name for name in _CORNERS} | {
    name: name for name in (*LABELS, *_CORNERS)
}


def role_of(heading: str) -> str | None:
    """What a heading means, whatever its case, spacing, punctuation and unit."""
    bare = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.lower())
    return _SYNONYMS.get(bare)


@dataclass(frozen=True)
class Reading:
    """One way to read a table: the positions of its labels, and of the numbers that make a box."""

    labels: Mapping[str, int]
    numbers: Mapping[str, int]

    def boxes(self, columns: Mapping[str, Array]) -> Array:
        return np.stack([columns[name] for name in self.numbers], axis=1)


def choose_reading(headings: Sequence[str]) -> Reading:
    roles = [role_of(heading) for heading in headings]
    solid = "zmin" in roles or "zmax" in roles
    wanted = [name for name in _CORNERS if solid or name[0] != "z"]
    for name in wanted:
        if name not in roles:
            unknown = [h.strip() for h, role in zip(headings, roles, strict=True) if not role]
            hint = suggest(name, unknown)
            near = f" {hint} If so, rename it." if hint.startswith("Did") else " Add it."
            raise InputError(f"there is no column '{name}'.{near}")
    labels = [name for name in LABELS if name in roles]
    for name in labels + wanted:
        if roles.count(name) > 1:
            raise InputError(f"two columns mean '{name}'. Rename or remove one.")
    return Reading({n: roles.index(n) for n in labels}, {n: roles.index(n) for n in wanted})
