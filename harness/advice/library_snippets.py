"""The lines that a game in another language pastes to use libcbench on its scene."""

from dataclasses import dataclass

import numpy as np

from ...core import Frame
from ...core.frame import Array
from ..workloads.workload import Workload


@dataclass(frozen=True)
class _Language:
    """The templates of one language's lines.

    `opening`, `update` and `questions` may use {dims}, {real}, {point} and {corners}.
    `disable_collision` takes the layers {a} and {b}.

    `world` takes the corners {low} and {high}, and {wrap}, which is a boolean for each axis.
    """

    comment: str
    opening: list[str]
    disable_collision: str
    world: str
    update: str
    questions: dict[str, str]  # by workload
    first_layer: int = 0
    opening_3d: list[str] | None = None


_LANGUAGES = {
    "cpp": _Language(
        "//",
        ['#include "libs/cbench/cbench.h"', "cb::Broadphase<{dims}, {real}> broadphase;"],
        "broadphase.set_colliding({a}, {b}, false);",
        "broadphase.set_world({{{low}}}, {{{high}}}, {{{wrap}}});",
        "broadphase.update(boxes, ids, layers);",
        {
            "circles": "for (cb::Pair pair : broadphase.circle_pairs()) collide(pair.a, pair.b);",
            "pairs": "for (cb::Pair pair : broadphase.pairs()) collide(pair.a, pair.b);",
            "query": "auto touched = broadphase.query(low, high);",
            "raycast": "cb::RayHit hit = broadphase.raycast(start, end);",
            "nearest": "auto neighbours = broadphase.nearest(point, k);",
            "within": "auto close = broadphase.within(point, radius);",
            "events": "const cb::Contacts &contacts = broadphase.contacts();",
        },
    ),
    "csharp": _Language(
        "//",
        ["var broadphase = new Cbench.Broadphase({dims});"],
        "broadphase.SetColliding({a}, {b}, false);",
        "broadphase.SetWorld(new Cbench.Point({low}), new Cbench.Point({high}), {wrap});",
        "broadphase.Update(boxes, count, ids, layers);",
        {
            "circles": "broadphase.CirclePairs(pairs);  // a List<Cbench.Pair> of yours",
            "pairs": "broadphase.Pairs(pairs);  // a List<Cbench.Pair> of yours",
            "query": "broadphase.Query(low, high, touched);",
            "raycast": "bool isHit = broadphase.Raycast(start, end, out Cbench.RayHit hit);",
            "nearest": "broadphase.Nearest(point, k, neighbours);",
            "within": "broadphase.Within(point, radius, close);",
            "events": "broadphase.Contacts(began, ended);",
        },
    ),
    "js": _Language(
        "//",
        [
            'import {{ Broadphase }} from "./libs/cbench/cbench.mjs";',
            "const broadphase = new Broadphase({dims});",
        ],
        "broadphase.setColliding({a}, {b}, false);",
        "broadphase.setWorld([{low}, {high}], [{wrap}]);",
        "broadphase.update(boxes, {{ ids, layers }});",
        {
            "circles": "const touching = broadphase.circlePairs();  // two rows for each",
            "pairs": "const pairs = broadphase.pairs();  // two rows for each",
            "query": "const touched = broadphase.query(box);",
            "raycast": "const hit = broadphase.raycast(start, end);",
            "nearest": "const neighbours = broadphase.nearest(point, k);",
            "within": "const close = broadphase.within(point, radius);",
            "events": "const {{ began, ended }} = broadphase.contacts();",
        },
    ),
    "lua": _Language(
        "--",
        ['local broadphase = require("libs.cbench.cbench").new()'],
        "broadphase:setColliding({a}, {b}, false)",
        "broadphase:setWorld({low}, {high}, {wrap})",
        "broadphase:update(objects)",
        {
            "circles": "for a, b in broadphase:circlePairs() do collide(a, b) end",
            "pairs": "for a, b in broadphase:pairs() do collide(a, b) end",
            "query": "local touched = broadphase:query({corners})",
            "raycast": "local hit, time = broadphase:raycast({corners})",
            "nearest": "local neighbours, distances = broadphase:nearest({point}, k)",
            "within": "local close = broadphase:within({point}, radius)",
            "events": "local began, ended = broadphase:contacts()",
        },
        first_layer=1,
        opening_3d=['local broadphase = require("libs.cbench.cbench").new(3, boxOf)'],
    ),
}


def library_lines(
    workload: Workload, frame: Frame, layer_names: tuple[str, ...], collides: Array
) -> dict[str, list[str]]:
    """The lines for each language, keyed by its name in `cbench new library --lang`.

    `frame` is any frame of the scene.
    """
    return {
        name: _lines(each, workload, frame, _layer_lines(each, collides, layer_names))
        for name, each in _LANGUAGES.items()
    }


def _lines(language: _Language, workload: Workload, frame: Frame, layers: list[str]) -> list[str]:
    axes, comment = "xyz"[: frame.dims], language.comment
    fields = {
        "dims": frame.dims,
        "real": "float" if frame.boxes.dtype == np.float32 else "double",
        "point": ", ".join(axes),
        "corners": ", ".join(f"{axis}{corner}" for corner in "12" for axis in axes),
    }
    opening = language.opening
    if frame.dims == 3 and language.opening_3d:
        opening = language.opening_3d
    unsupported = f"{comment} Only the C interface has swept pairs. See cb_swept_pairs()."
    each_frame = [f"{language.update}  {comment} in each frame"]
    each_frame += [language.questions.get(part.name, unsupported) for part in workload.parts]
    return [
        *(line.format(**fields) for line in opening),
        *layers,
        *_world_lines(language, frame),
        *(line.format(**fields) for line in each_frame),
    ]


def _world_lines(language: _Language, frame: Frame) -> list[str]:
    if frame.world is None or not any(frame.wrap):
        return []
    low, high = (", ".join(map(str, corner.tolist())) for corner in np.split(frame.world, 2))
    wrap = ", ".join(str(each).lower() for each in frame.wrap)
    return [language.world.format(low=low, high=high, wrap=wrap)]


def _layer_lines(language: _Language, collides: Array, names: tuple[str, ...]) -> list[str]:
    lines = []
    for a, b in np.argwhere(np.triu(~collides)).tolist():
        call = language.disable_collision.format(
            a=a + language.first_layer, b=b + language.first_layer
        )
        lines.append(f"{call}  {language.comment} {names[a]!r} and {names[b]!r}")
    return lines
