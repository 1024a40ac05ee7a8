"""Which column of a table is which, and how its numbers make boxes."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ....core import InputError
from ....core.errors import hint, quote, suggest
from ....core.frame import Array
from ....core.text import folded

LABELS = ("frame", "id", "layer")
# A table with no frame column uses the first of these that it has.
FRAME_STAND_INS = ("image", "time")
ASK_FOR_COLUMNS = "Say which: --columns xmin,ymin,xmax,ymax or --columns x,y,w,h."
# Keys that hold a whole box. The numbers under the second kind may be corners or sizes.
CORNER_KEYS, UNSURE_KEYS = ("box", "aabb", "bounds"), ("bbox", "rect")
_LONGEST_HEADING = 200  # letters that are looked at
_EXTENTS = {"x": "width", "y": "height", "z": "depth"}


def _vocabulary() -> dict[str, str]:
    """Each heading, in lower case and without punctuation, and its role. Earlier ones win."""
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
_SUFFIX = re.compile(
    rf"(?<=[a-z\d])(?:\s*/\s*|_| in | )({_ANY_UNIT}|m?s|sec)$"
)  # x/m, x_cm, t in s
_LOOKS_LIKE = {
    "frame": re.compile(r"frame|image|img|picture|photo|file|time|step|tick|date|^scene"),
    "id": re.compile(r"(?<!gr)(?<!sol)(?<!val)id$|^name$|^uuid$"),
}
_TURNING = frozenset(
    f"{word}{axis}"
    for word in ("rotation", "rot", "angle", "yaw", "heading", "scale", "origin", "pivot", "anchor")
    for axis in ("", "x", "y", "z")
)
_RANKS = {word: rank for rank, word in enumerate(_ROLES)}


@lru_cache(maxsize=4096)
def _word(heading: str) -> tuple[str, int]:
    """The bare word of a heading, and its rank: `bbox_width` says more than `width`."""
    bare = re.sub(
        r"\(.*\)|\[.*\]|[\W_]", "", _SUFFIX.sub("", folded(heading.strip()[:_LONGEST_HEADING]))
    )
    short = re.sub(r"^(bbox|bb|box|rect|aabb)", "", bare)
    rank = _RANKS.get(short, 0)
    if short != bare:
        rank -= len(_RANKS)
    return short, rank


def role_of(heading: str) -> str | None:
    """What a heading means, whatever its case, spacing, punctuation and unit."""
    return _ROLES.get(_word(heading)[0])


def looks_like(heading: str) -> str | None:
    """A frame or an id, by a heading that is not sure enough to be read as one."""
    return next(
        (role for role, words in _LOOKS_LIKE.items() if words.search(_word(heading)[0])), None
    )


def turns_a_box(heading: str) -> bool:
    """Whether it would turn, scale or shift a box in the program that wrote it."""
    return _word(heading)[0] in _TURNING


def unit_of(heading: str) -> str | None:
    text = folded(heading.strip()[:_LONGEST_HEADING])
    match = re.search(r"[(\[]\s*(?:in )?(.*?)\s*[)\]]", text) or _SUFFIX.search(text)
    return next(
        (unit for unit, words in _UNITS.items() if match and re.fullmatch(words, match[1])), None
    )


def check_units(headings: Sequence[str], positions: list[int]) -> None:
    first_of = {unit: at for at in reversed(positions) if (unit := unit_of(headings[at]))}
    if len(first_of) > 1:
        named = " and ".join(quote(headings[at].strip()) for at in sorted(first_of.values()))
        raise InputError(f"the columns {named} are in different units. Convert them to one.")


@dataclass(frozen=True)
class Reading:
    """One way to read a table. Positions count columns from 0."""

    form: str  # corners, min (corner and size), centre (and size), radius, or points
    numbers: list[int]  # one for each axis, then those of the second corner or the size
    dims: int
    labels: Mapping[str, int]
    world: list[int]
    box_size: float | None
    summary: str
    y_may_rise: bool  # `top` is the lesser y on a screen, and the greater on a map
    y_down: bool | None  # what the heading of the lesser y says

    @property
    def used(self) -> set[int]:
        return {*self.numbers, *self.labels.values(), *self.world}

    @property
    def has_frames(self) -> bool:
        return any(role in self.labels for role in ("frame", *FRAME_STAND_INS))

    def first_negative(self, values: Array) -> tuple[int, int] | None:
        """The row and the column's position of a size that is below 0."""
        if self.form == "corners" or not (negative := values[:, self.dims :] < 0).any():
            return None
        row, column = np.argwhere(negative)[0].tolist()
        return row, self.numbers[self.dims + column]

    def boxes(self, values: Array) -> Array:
        """From the columns of `numbers`, side by side."""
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
    """The ways to give a box, the most telling first: corners win over sizes."""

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
_SAID = {
    "corners": "corners",
    "min": "min corner and size",
    "centre": "centre and size",
    "radius": "centre and radius",
    "points": "points",
}


def named_columns(text: str) -> list[str]:
    """The names of `--columns`, checked."""
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name != "_" and role_of(name) is None:
            known = [*LABELS, *"xyzwhd", "cx", "cy", "xmin", "ymin", "xmax", "ymax", "radius", "_"]
            remedy = hint(name, _ROLES, suggest("", known))
            raise InputError(f"--columns: unknown column {quote(name)}. {remedy}")
    return names


def choose_reading(headings: Sequence[str], box_size: float | None = None) -> Reading:
    claims = _claims(headings)
    form, roles, dims = _choose_form(headings, set(claims), box_size)

    def position(role: str) -> int:
        best, *others = sorted(claims[role])
        if others and (
            others[0][0] == best[0] or (role not in (*LABELS, *FRAME_STAND_INS) and best[0] >= 0)
        ):
            both = _listed(headings, [best[1], others[0][1]])
            raise InputError(f"two columns mean '{role}': {both}. Keep one.")
        return best[1]

    numbers, labels = list(map(position, roles)), {n: position(n) for n in LABELS if n in claims}
    check_units(headings, numbers)
    if "frame" not in labels:
        labels |= {role: position(role) for role in [r for r in FRAME_STAND_INS if r in claims][:1]}
    world = [f"world{axis}{end}" for end in ("min", "max") for axis in "xyz"[:dims]]
    world_at = list(map(position, world)) if set(world) <= set(claims) else []
    y_may_rise = roles[-2 if dims == 3 else -1] == "bottom"
    reading = Reading(
        form,
        numbers,
        dims,
        labels,
        world_at,
        box_size,
        "",
        y_may_rise,
        {"top": True, "bottom": False}.get(roles[1]),
    )
    return replace(reading, summary=_summary(reading, headings))


def _claims(headings: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
    """For each role, the rank and the position of every heading that could mean it."""
    claims, words = defaultdict(list), list(map(_word, headings))
    colours = {"r", "g", "b"} <= {word for word, _ in words}
    for index, (word, rank) in enumerate(words):
        if word in _ROLES and not (colours and word == "r"):
            claims[_ROLES[word]].append((rank, index))
    return claims


def _choose_form(
    headings: Sequence[str], known: set[str], box_size: float | None
) -> tuple[str, list[str], int]:
    """The most telling form that the `known` roles allow, its roles, and its dimensions."""
    possible = [(form, roles) for form, roles in _FORMS if set(roles) <= known]
    boxes = [choice for choice in possible if choice[0] != "points"]
    if not possible or (not boxes and box_size is None and {"width", "height"} & known):
        raise _incomplete(headings, known)
    if boxes and box_size is not None:
        raise InputError("its boxes have sizes of their own. Leave --box-size out.")
    if not boxes and box_size is None:
        raise InputError("it holds points, with no size. Give them one with --box-size.")
    form, roles = chosen = (boxes or possible)[0]
    dims = 3 if chosen in _forms("xyz") else 2
    if dims == 2 and (lone := {"zmin", "zmax"} & known):
        missing = ({"zmin", "zmax"} - lone or {"z"}).pop()
        raise InputError(f"there is no column '{missing}'. Add it.")
    if form == "corners" and {"x0": "x2", "x1": "x3"}.get(roles[0]) in known:
        raise InputError(f"it numbers more than two corners. {ASK_FOR_COLUMNS}")
    return form, roles, dims


def _summary(reading: Reading, headings: Sequence[str]) -> str:
    used = reading.used
    ignored = [k for k, heading in enumerate(headings) if k not in used and heading.strip("_ ")]
    summary = f"read {_listed(headings, reading.numbers)} as {reading.dims}D {_SAID[reading.form]}"
    if reading.box_size is not None:
        summary += f" of side {reading.box_size:g}"
    summary += "".join(
        f", {headings[at].strip()} as {name if name in LABELS else 'frame'}"
        for name, at in reading.labels.items()
    )
    if ignored:
        summary += f"; ignored {_listed(headings, ignored)}"
    left = {_word(headings[at])[0] for at in ignored}
    known = {role if role in LABELS else "frame" for role in reading.labels}
    for role in sorted({"frame", "id"} - known):
        if alike := [at for at in ignored if looks_like(headings[at]) == role]:
            summary += f". If {_listed(headings, alike[:1])} is the {role}, rename it to `{role}`"
    if reading.form == "min" and "pos" in headings[reading.numbers[0]].lower():
        summary += ". If the position is the centre, rename it to `center`"
    if turning := [at for at in ignored if turns_a_box(headings[at])]:
        summary += f". No box is turned, scaled or shifted by {_listed(headings, turning)}"
    if reading.dims == 2 and left & {"z", "cz"}:
        summary += ". For 3D, add a column `depth`"
    return summary


def _listed(headings: Sequence[str], positions: list[int]) -> str:
    listed = ",".join(headings[at].strip()[:30] for at in positions[:12])
    return f"{listed}..." if len(positions) > 12 else listed


class MissingColumn(InputError):
    """With its parts, so that a reader of something other than columns can word it."""

    def __init__(self, missing: str, remedy: str, found: int) -> None:
        super().__init__(f"there is no column '{missing}'. {remedy}, or name all with --columns.")
        self.missing, self.remedy = missing, remedy
        self.found = found  # how many of the other columns of that form are there


def _begins_with_a_role(heading: str) -> bool:
    """As x_est does. It is not read as x, since x_error would begin the same way."""
    first = re.split(r"[\W_]", heading.strip()[:_LONGEST_HEADING])[0]
    return role_of(heading) is None and role_of(first) not in (None, *LABELS, *FRAME_STAND_INS)


def _incomplete(headings: Sequence[str], known: set[str]) -> MissingColumn:
    flat = [roles for form, roles in _forms("xy") if form != "points"]
    nearest = max(flat, key=lambda roles: len(known & set(roles)))
    missing = next(role for role in nearest if role not in known)
    unknown = [heading.strip() for heading in headings[:1000] if role_of(heading) is None]
    near = hint(missing, unknown, "")
    remedy = f"{near} If so, rename it" if near else "Add it"
    alike = [k for k, name in enumerate(headings[:1000]) if _begins_with_a_role(name)]
    if alike:
        remedy = f"If {_listed(headings, alike)} give the box, rename them"
    return MissingColumn(missing, remedy, len(known & set(nearest)))
