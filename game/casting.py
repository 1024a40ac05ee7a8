"""Rays, moving shapes and slides among a space's layers, with a response for each object."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..core import InputError
from ..core.errors import quote, suggest
from .hits import Box, Hit, Point, Slide
from .native import CastKind, Layer, cast

# Each name's index is its value in cbench.h.
RESPONSES = ("slide", "stop", "bounce", "pass", "one-way", "ignore")
_SLIDE, _IGNORE, _ASK = 0, RESPONSES.index("ignore"), len(RESPONSES)
Response = str | Mapping[Any, str] | Callable[[Any], str | None]


def response_number(name: Any) -> int:
    if name is None:
        return _IGNORE
    if not isinstance(name, str) or name not in RESPONSES:
        raise InputError(f"{quote(name)} is no response. {suggest(name, RESPONSES)}")
    return RESPONSES.index(name)


class CastRules(NamedTuple):
    """What a cast does at each object. It asks the functions only about objects that it reaches."""

    by_layer: list[int]  # This has a response for each of the layers that are searched.
    ignores: Callable[[Any], bool] | None
    response_of: Callable[[Any], str | None] | None = None
    up: Point = ()

    def response_to(self, thing: Any, source: int) -> int:
        if self.ignores and self.ignores(thing):
            return _IGNORE
        if self.response_of:
            return response_number(self.response_of(thing))
        return self.by_layer[source]


def cast_among(
    layers: list[Layer], kind: CastKind, core: Box, radius: float, vector: Point, rules: CastRules
) -> Slide:
    """`vector` is a ray's end, or a shape's move. No layer may be empty."""
    asks = rules.ignores or rules.response_of
    defaults = bytes([_ASK] * len(layers) if asks else rules.by_layer)
    answers: list[tuple[int, int, int]] = []
    while True:
        end, hits, unanswered = cast(
            layers, kind, core, radius, vector, rules.up, defaults, answers
        )
        sizes = list(map(len, layers))
        new = [(source, row, rules.response_to(thing, source)) for source, row, thing in unanswered]
        if sizes != list(map(len, layers)):
            raise RuntimeError(
                "the response function added or removed an object. Do that after slide() returns."
            )
        # An object with no answer was treated as one to slide along.
        if all(response == _SLIDE for _, _, response in new):
            return Slide(end, [_as_hit(*hit) for hit in hits])
        answers = sorted(answers + new)


def _as_hit(thing: Any, t: float, point: Point, normal: Point, response: int) -> Hit:
    hit = Hit(thing, t, point)
    hit.normal, hit.response = normal, RESPONSES[response]
    return hit
