"""The values of a scenario file: numbers, ranges, and the kinds of size, place and motion."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...core.errors import quote, suggest
from ...core.limits import MAX_FRAMES, MAX_OBJECTS
from ...core.units import parse_count
from .document import Fault, Model

KINDS: dict[str, type[Model]] = {}  # This maps each `kind` to its size, placement or motion model.


def _number(value: Any) -> Any:
    if isinstance(value, str) and "," in value:
        raise ValueError(f"found {quote(value)}. Write a range as [8, 24], and a number as 1.5.")
    if isinstance(value, bool):
        raise ValueError(f"found {str(value).lower()}, but it should be a number.")
    return value


def _count(value: Any) -> Any:
    return parse_count(value) if isinstance(value, str) else _number(value)


def _span(value: Any) -> Any:
    if isinstance(value, list | tuple) and len(value) != 2:
        raise ValueError(f"found {quote(value)}. Give one number, or [least, most].")
    return value if isinstance(value, list | tuple) else (value, value)


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    if span[0] > span[1]:
        raise ValueError(f"{span[0]:g} is more than {span[1]:g}. Write [least, most].")
    return span


def at_most(limit: int) -> AfterValidator:
    def check(value: int) -> int:
        if value > limit:
            raise ValueError(f"{value:,} is past the limit of {limit:,}. Use fewer.")
        return value

    return AfterValidator(check)


def _by_kind(union: Any) -> BeforeValidator:
    """Accept a bare name for `{kind: name}`, and a number or a list for a range of sizes."""
    known = {model.model_fields["kind"].default: model for model in get_args(union)}
    KINDS.update(known)

    def expand(value: Any) -> Any:
        value = expand_shorthand(value, is_size="range" in known)
        if not isinstance(value, dict):
            return value
        if "kind" not in value:
            raise ValueError(f"'kind' is missing. Add one of: {', '.join(known)}.")
        kind = kind_name(value["kind"])
        if kind not in known:
            raise Fault(f"unknown kind {quote(value['kind'])}. {suggest(kind, known)}", "kind")
        return value | {"kind": kind}

    return BeforeValidator(expand)


def kind_name(value: Any) -> str:
    return str(value).strip().lower().replace("_", "-")


def expand_shorthand(value: Any, is_size: bool) -> Any:
    """Expand a shorthand to the mapping that it stands for. `is_size` also allows numbers."""
    if isinstance(value, str) and not (is_size and value.strip()[:1].isdigit()):
        return {"kind": value}
    if is_size and isinstance(value, list):
        low, high = _span(value)
        return {"kind": "range", "min": low, "max": high}
    if is_size and isinstance(value, int | float | str):
        return {"kind": "fixed", "value": value}
    return value


Number = Annotated[float, BeforeValidator(_number)]
Count = Annotated[int, BeforeValidator(_count), Field(ge=0)]
Length = Annotated[Number, Field(ge=0, le=1e9)]
Coordinate = Annotated[Number, Field(ge=-1e9, le=1e9)]
Positive = Annotated[Number, Field(ge=1e-6, le=1e9)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Span = Annotated[tuple[Length, Length], BeforeValidator(_span), AfterValidator(_ordered)]
Frames = Annotated[Count, Field(ge=1), at_most(MAX_FRAMES)]
Objects = Annotated[Count, at_most(MAX_OBJECTS)]
Lifetime = Annotated[tuple[Frames, Frames], BeforeValidator(_span), AfterValidator(_ordered)]


class Fixed(Model):
    kind: Literal["fixed"] = "fixed"
    value: Annotated[
        list[Length], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
    ]


class _Between(Model):
    min: Length
    max: Length

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        _ordered((self.min, self.max))
        return self


class Range(_Between):
    kind: Literal["range"] = "range"


class HeavyTailed(_Between):
    kind: Literal["heavy-tailed"] = "heavy-tailed"
    min: Positive = 4
    max: Positive = 1024
    alpha: Annotated[Number, Field(ge=0.1, le=100)] = 2


class Thin(Model):
    kind: Literal["thin"] = "thin"
    length: Span = (64, 256)
    width: Span = (1, 1)


class Uniform(Model):
    kind: Literal["uniform"] = "uniform"


class Clustered(Model):
    kind: Literal["clustered"] = "clustered"
    clusters: Annotated[Count, Field(ge=1), at_most(1_000_000)] = 8
    spread: Fraction = 0.04


class LineStraddling(Model):
    kind: Literal["line-straddling"] = "line-straddling"
    depth: Annotated[Count, Field(ge=1, le=20)] | None = None
    fill: Positive = 0.5


class Lattice(Model):
    kind: Literal["lattice"] = "lattice"
    pitch: Positive | None = None
    run: Annotated[Objects, Field(ge=1)] = 1


class Ring(Model):
    kind: Literal["ring"] = "ring"
    radius: Annotated[Number, Field(ge=0, le=0.5)] = 0.4
    width: Fraction = 0.1


class Static(Model):
    kind: Literal["static"] = "static"


class Linear(Model):
    kind: Literal["linear"] = "linear"
    speed: Span = (1, 4)


class Wander(Model):
    kind: Literal["wander"] = "wander"
    speed: Span = (1, 4)
    turn: Length = 0.5


class Flock(Model):
    kind: Literal["flock"] = "flock"
    speed: Span = (2, 3)
    turn: Length = 0.2
    sight: Positive = 48


class Gravity(Model):
    kind: Literal["gravity"] = "gravity"
    speed: Span = (0, 2)
    fall: Positive = 120
    bounce: Fraction = 0.2
    packing: Positive = 1


class AlongLine(Model):
    kind: Literal["along-line"] = "along-line"
    speed: Span = (1, 4)
    axis: Literal["x", "y", "z"] = "x"


Size = Fixed | Range | HeavyTailed | Thin
Place = Uniform | Clustered | LineStraddling | Lattice | Ring
Motion = Static | Linear | Wander | Flock | Gravity | AlongLine
_BY_KIND = Field(discriminator="kind")
AnySize = Annotated[Size, _BY_KIND, _by_kind(Size)]
AnyPlace = Annotated[Place, _BY_KIND, _by_kind(Place)]
AnyMotion = Annotated[Motion, _BY_KIND, _by_kind(Motion)]
