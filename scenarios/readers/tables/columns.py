"""Mapping a table's headings to roles, such as xmin or id, and its numbers to boxes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....core import InputError
from ....core.errors import hint, quote, suggest
from ....core.frame import Array
from ....core.text import normalised_name

LABEL_ROLES = ("frame", "id", "layer")
# A table with no frame column uses the first of these that it has.
FRAME_FALLBACKS = ("image", "time")
ASK_FOR_COLUMNS = "Say which: --columns xmin,ymin,xmax,ymax or --columns x,y,w,h."
# These keys hold a whole box. The numbers under an ambiguous key may be corners or sizes.
CORNER_KEYS, AMBIGUOUS_KEYS = ("box", "aabb", "bounds"), ("bbox", "rect")
_MAX_HEADING_CHARS = 200  # The rest of a longer heading is ignored.
_EXTENTS = {"x": "width", "y": "height", "z": "depth"}


def _vocabulary() -> dict[str, str]:
    """Map each heading, in lower case and without punctuation, to its role. Earlier ones win."""
    words = {
        "frame": "frame frameid framenumber frameno framenum frameindex frameidx tick step",
        "id": "id objectid objid trackid entityid agentid particleid persid personid "
        "pedid pedestrianid vehicleid trackingid trackerid",
        "image": "imageid imgid filename imagename imagefile imagepath imgname imgpath filepath",
        "time": "time t timestamp timestep seconds",
        "layer": "layer layername layerid",
        "left": "left",
        "top": "top",
        "right": "right",
        "bottom": "bottom",
        "size": "size side",
        "radius": "radius r",
    }
    for a, extent in _EXTENTS.items():
        words |= {
            f"{a}min": f"{a}min min{a} {a}lo {a}low",
            f"{a}max": f"{a}max max{a} {a}hi {a}high",
            f"c{a}": f"c{a} {a}c centre{a} center{a} {a}centre {a}center centroid{a}",
            a: f"{a} pos{a} {a}pos position{a}",
            extent: f"{extent} {extent[0]} size{a} {a}size",
        }
        words |= {f"{a}{k}": f"{a}{k}" for k in range(4)}
        words |= {f"world{a}{end}": f"world{a}{end}" for end in ("min", "max")}
    return {word: role for role, synonyms in words.items() for word in synonyms.split()}


_ROLES = _vocabulary()
_UNITS = {
    "m": "m|met(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "km": "km|kilomet(?:re|er)s?",
    "µm": "[uµμ]m",
    "px": "px|pixels?",
    "inches": "in|inch(?:es)?",
    "feet": "ft|feet",
    "tiles": "tiles?|cells?",
    "percent": "%|percent",
}
_ANY_UNIT = "|".join(_UNITS.values())
# This matches the unit in headings such as "x/m", "x_cm" and "t in s".
_UNIT_SUFFIX = re.compile(rf"(?<=[a-z\d])(?:\s*/\s*|_| in | )({_ANY_UNIT}|m?s|sec)$")
_LIKELY_ROLE_PATTERNS = {
    "frame": re.compile(r"frame|image|img|picture|photo|file|time|step|tick|date|^scene"),
    "id": re.compile(r"(?<!gr)(?<!sol)(?<!val)id$|^name$|^uuid$"),
}
_TRANSFORM_WORDS = frozenset(
    f"{word}{axis}"
    for word in ("rotation", "rot", "angle", "yaw", "heading", "scale", "origin", "pivot", "anchor")
    for axis in ("", "x", "y", "z")
)
_RANKS = {word: rank for rank, word in enumerate(_ROLES)}


@lru_cache(maxsize=4096)
def _normalize_heading(heading: str) -> tuple[str, int]:
    """Return a heading's bare word and its rank. Lower ranks win: `bbox_width` beats `width`."""
    bare = re.sub(
        r"\(.*\)|\[.*\]|[\W_]",
        "",
        _UNIT_SUFFIX.sub("", normalised_name(heading.strip()[:_MAX_HEADING_CHARS])),
    )
    short = re.sub(r"^(bbox|bb|box|rect|aabb)", "", bare)
    rank = _RANKS.get(short, 0)
    if short != bare:
        rank -= len(_RANKS)
    return short, rank


def role_of(heading: str) -> str | None:
    """Return a heading's role, whatever its case, spacing, punctuation and unit."""
    return _ROLES.get(_normalize_heading(heading)[0])


def likely_role(heading: str) -> str | None:
    """Return "frame" or "id" if a heading suggests that role. This is too uncertain to act on."""
    word = _normalize_heading(heading)[0]
    return next((role for role, words in _LIKELY_ROLE_PATTERNS.items() if words.search(word)), None)


def is_transform_heading(heading: str) -> bool:
    """Whether the column would rotate, scale or shift a box in the program that wrote it."""
    return _normalize_heading(heading)[0] in _TRANSFORM_WORDS


def unit_of(heading: str) -> str | None:
    text = normalised_name(heading.strip()[:_MAX_HEADING_CHARS])
    match = re.search(r"[(\[]\s*(?:in )?(.*?)\s*[)\]]", text) or _UNIT_SUFFIX.search(text)
    return next(
        (unit for unit, words in _UNITS.items() if match and re.fullmatch(words, match[1])), None
    )


def check_units(headings: Sequence[str], indices: list[int]) -> None:
    first_by_unit = {
        unit: index for index in reversed(indices) if (unit := unit_of(headings[index]))
    }
    if len(first_by_unit) > 1:
        quoted = " and ".join(
            quote(headings[index].strip()) for index in sorted(first_by_unit.values())
        )
        raise InputError(f"the columns {quoted} are in different units. Convert them to one.")


@dataclass(frozen=True)
class ColumnMapping:
    """Which columns of a table make up its boxes and labels. Columns are indexed from 0."""

    form: str  # This is corners, min (corner and size), centre (and size), radius, or points.
    # These are a column for each axis, and then the columns of the second corner or the size.
    box_columns: list[int]
    dims: int
    labels: Mapping[str, int]
    world_columns: list[int]
    box_size: float | None
    summary: str
    y_may_point_up: bool  # `top` is the min y on a screen, but the max y on a map.
    y_down: bool | None  # This is True if the min y is headed `top`, and False if `bottom`.

    @property
    def used_columns(self) -> set[int]:
        return {*self.box_columns, *self.labels.values(), *self.world_columns}

    @property
    def has_frames(self) -> bool:
        return any(role in self.labels for role in ("frame", *FRAME_FALLBACKS))

    def first_negative(self, values: Array) -> tuple[int, int] | None:
        """Return the row and the table column of the first negative size, if there is one."""
        if self.form == "corners" or not (negative := values[:, self.dims :] < 0).any():
            return None
        row, column = np.argwhere(negative)[0].tolist()
        return row, self.box_columns[self.dims + column]

    def boxes(self, values: Array) -> Array:
        """Convert `values`, which holds the `box_columns`, to min and max corners."""
        first, second = values[:, : self.dims], values[:, self.dims :]
        with np.errstate(over="ignore", invalid="ignore"):
            if self.form == "min":
                return np.hstack([first, first + second])
            if self.form != "corners":
                half = {"centre": second / 2, "radius": second}.get(
                    self.form, (self.box_size or 0) / 2
                )
                return np.hstack([first - half, first + half])
        return values


def _forms(axes: str) -> list[tuple[str, list[str]]]:
    """List the forms of a box with their roles, in order of preference: corners beat sizes."""

    def each(pattern: str) -> list[str]:
        return [pattern.format(axis) for axis in axes]

    plain, centres, extents = list(axes), each("c{}"), [_EXTENTS[axis] for axis in axes]
    lows, highs = ["left", "top", "zmin"][: len(axes)], ["right", "bottom", "zmax"][: len(axes)]
    corners = [
        (each("{}min"), each("{}max")),
        (lows, highs),
        (each("{}0"), each("{}1")),
        (each("{}1"), each("{}2")),
        (plain, each("{}2")),
        (plain, each("{}max")),
    ]
    firsts = (
        each("{}min"),
        lows,
        ["left", "bottom", "zmin"][: len(axes)],
        each("{}1"),
        each("{}0"),
    )
    return [
        *(("corners", low + high) for low, high in corners),
        *(("min", first + extents) for first in firsts),
        ("centre", centres + extents),
        ("min", plain + extents),
        ("centre", [*centres, "size"]),
        ("radius", [*centres, "radius"]),
        ("radius", [*plain, "radius"]),
        ("min", [*plain, "size"]),
        ("points", centres),
        ("points", plain),
    ]


_FORMS = _forms("xyz") + _forms("xy")
_FORM_DESCRIPTIONS = {
    "corners": "corners",
    "min": "min corner and size",
    "centre": "centre and size",
    "radius": "centre and radius",
    "points": "points",
}


def parse_column_names(text: str) -> list[str]:
    """Split the value of `--columns` into names, and reject any unknown name."""
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name != "_" and role_of(name) is None:
            corners = ["xmin", "ymin", "xmax", "ymax"]
            known = [*LABEL_ROLES, *"xyzwhd", "cx", "cy", *corners, "radius", "_"]
            remedy = hint(name, _ROLES, suggest("", known))
            raise InputError(f"--columns: unknown column {quote(name)}. {remedy}")
    return names


def choose_mapping(headings: Sequence[str], box_size: float | None = None) -> ColumnMapping:
    candidates = _candidates(headings)
    form, roles, dims = _choose_form(headings, set(candidates), box_size)

    def column_of(role: str) -> int:
        best, *others = sorted(candidates[role])
        if others and (
            others[0][0] == best[0]
            or (role not in (*LABEL_ROLES, *FRAME_FALLBACKS) and best[0] >= 0)
        ):
            both = _join_headings(headings, [best[1], others[0][1]])
            raise InputError(f"two columns mean '{role}': {both}. Keep one.")
        return best[1]

    box_columns = list(map(column_of, roles))
    labels = {role: column_of(role) for role in LABEL_ROLES if role in candidates}
    check_units(headings, box_columns)
    if "frame" not in labels:
        labels |= {
            role: column_of(role) for role in [r for r in FRAME_FALLBACKS if r in candidates][:1]
        }
    world_roles = [f"world{axis}{end}" for end in ("min", "max") for axis in "xyz"[:dims]]
    world_columns = list(map(column_of, world_roles)) if set(world_roles) <= set(candidates) else []
    y_may_point_up = roles[-2 if dims == 3 else -1] == "bottom"
    mapping = ColumnMapping(
        form,
        box_columns,
        dims,
        labels,
        world_columns,
        box_size,
        "",
        y_may_point_up,
        {"top": True, "bottom": False}.get(roles[1]),
    )
    return replace(mapping, summary=_summary(mapping, headings))


def _candidates(headings: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
    """Map each role to the rank and the index of every heading that could have that role."""
    candidates, words = defaultdict(list), list(map(_normalize_heading, headings))
    has_rgb = {"r", "g", "b"} <= {word for word, _ in words}
    for index, (word, rank) in enumerate(words):
        if word in _ROLES and not (has_rgb and word == "r"):
            candidates[_ROLES[word]].append((rank, index))
    return candidates


def _choose_form(
    headings: Sequence[str], known: set[str], box_size: float | None
) -> tuple[str, list[str], int]:
    """Return the best form that the `known` roles allow, its roles, and its dimensions."""
    possible = [(form, roles) for form, roles in _FORMS if set(roles) <= known]
    boxes = [choice for choice in possible if choice[0] != "points"]
    if not possible or (not boxes and box_size is None and {"width", "height"} & known):
        raise _missing_column_error(headings, known)
    if boxes and box_size is not None:
        raise InputError("its boxes have sizes of their own. Leave --box-size out.")
    if not boxes and box_size is None:
        raise InputError("it holds points, with no size. Give them one with --box-size.")
    form, roles = chosen = (boxes or possible)[0]
    dims = 3 if chosen in _forms("xyz") else 2
    if dims == 2 and (z_bounds := {"zmin", "zmax"} & known):
        missing = ({"zmin", "zmax"} - z_bounds or {"z"}).pop()
        raise InputError(f"there is no column '{missing}'. Add it.")
    if form == "corners" and {"x0": "x2", "x1": "x3"}.get(roles[0]) in known:
        raise InputError(f"it numbers more than two corners. {ASK_FOR_COLUMNS}")
    return form, roles, dims


def _summary(mapping: ColumnMapping, headings: Sequence[str]) -> str:
    used_columns = mapping.used_columns
    ignored = [
        k for k, heading in enumerate(headings) if k not in used_columns and heading.strip("_ ")
    ]
    box_headings = _join_headings(headings, mapping.box_columns)
    summary = f"read {box_headings} as {mapping.dims}D {_FORM_DESCRIPTIONS[mapping.form]}"
    if mapping.box_size is not None:
        summary += f" of side {mapping.box_size:g}"
    summary += "".join(
        f", {headings[index].strip()} as {name if name in LABEL_ROLES else 'frame'}"
        for name, index in mapping.labels.items()
    )
    if ignored:
        summary += f"; ignored {_join_headings(headings, ignored)}"
    ignored_words = {_normalize_heading(headings[index])[0] for index in ignored}
    known = {role if role in LABEL_ROLES else "frame" for role in mapping.labels}
    for role in sorted({"frame", "id"} - known):
        if similar := [index for index in ignored if likely_role(headings[index]) == role]:
            heading = _join_headings(headings, similar[:1])
            summary += f". If {heading} is the {role}, rename it to `{role}`"
    if mapping.form == "min" and "pos" in headings[mapping.box_columns[0]].lower():
        summary += ". If the position is the centre, rename it to `center`"
    if transforms := [index for index in ignored if is_transform_heading(headings[index])]:
        summary += (
            f". No box is turned, scaled or shifted by {_join_headings(headings, transforms)}"
        )
    if mapping.dims == 2 and ignored_words & {"z", "cz"}:
        summary += ". For 3D, add a column `depth`"
    return summary


def _join_headings(headings: Sequence[str], indices: list[int]) -> str:
    text = ",".join(headings[index].strip()[:30] for index in indices[:12])
    return f"{text}..." if len(indices) > 12 else text


class MissingColumn(InputError):
    """An error that keeps its parts, so that the JSON reader can reword it in terms of keys."""

    def __init__(self, missing: str, remedy: str, found: int) -> None:
        super().__init__(f"there is no column '{missing}'. {remedy}, or name all with --columns.")
        self.missing, self.remedy = missing, remedy
        self.found = found  # This counts the columns of the closest form that are present.


def _begins_with_a_role(heading: str) -> bool:
    """Whether an unknown heading starts with a coordinate or a size, as x_est does.

    Such a heading is not read as x, since x_error starts the same way.
    """
    first = re.split(r"[\W_]", heading.strip()[:_MAX_HEADING_CHARS])[0]
    return role_of(heading) is None and role_of(first) not in (None, *LABEL_ROLES, *FRAME_FALLBACKS)


def _missing_column_error(headings: Sequence[str], known: set[str]) -> MissingColumn:
    forms_2d = [roles for form, roles in _forms("xy") if form != "points"]
    nearest = max(forms_2d, key=lambda roles: len(known & set(roles)))
    missing = next(role for role in nearest if role not in known)
    unknown = [heading.strip() for heading in headings[:1000] if role_of(heading) is None]
    suggestion = hint(missing, unknown, "")
    remedy = f"{suggestion} If so, rename it" if suggestion else "Add it"
    similar = [k for k, name in enumerate(headings[:1000]) if _begins_with_a_role(name)]
    if similar:
        remedy = f"If {_join_headings(headings, similar)} give the box, rename them"
    return MissingColumn(missing, remedy, len(known & set(nearest)))
