"""What a scenario file may say. Lengths are in world units, speeds in units per frame."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ...core import InputError
from ...core.errors import quote, suggest
from ...core.limits import MAX_FRAMES, MAX_LAYERS, MAX_OBJECTS
from ...core.text import folded
from ...core.units import parse_count
from ..scene import layer_number
from .document import Fault, Model, readable_version

VERSION = 1
KINDS: dict[str, type[Model]] = {}  # every size, placement and motion, by its `kind`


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


def _within(limit: int) -> AfterValidator:
    def check(value: int) -> int:
        if value > limit:
            raise ValueError(f"{value:,} is past the limit of {limit:,}. Use fewer.")
        return value

    return AfterValidator(check)


def _kinds(union: Any) -> BeforeValidator:
    """Accept a bare name for `{kind: name}`, and a number or a list for a range of sizes."""
    known = {model.model_fields["kind"].default: model for model in get_args(union)}
    KINDS.update(known)

    def expand(value: Any) -> Any:
        value = spelled_out(value, sizes="range" in known)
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


def spelled_out(value: Any, sizes: bool) -> Any:
    """The mapping that a short form stands for."""
    if isinstance(value, str) and not (sizes and value.strip()[:1].isdigit()):
        return {"kind": value}
    if sizes and isinstance(value, list):
        least, most = _span(value)
        return {"kind": "range", "min": least, "max": most}
    if sizes and isinstance(value, int | float | str):
        return {"kind": "fixed", "value": value}
    return value


Number = Annotated[float, BeforeValidator(_number)]
Count = Annotated[int, BeforeValidator(_count), Field(ge=0)]
Length = Annotated[Number, Field(ge=0, le=1e9)]
Positive = Annotated[Number, Field(ge=1e-6, le=1e9)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Span = Annotated[tuple[Length, Length], BeforeValidator(_span), AfterValidator(_ordered)]
Frames = Annotated[Count, Field(ge=1), _within(MAX_FRAMES)]
Objects = Annotated[Count, _within(MAX_OBJECTS)]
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
    clusters: Annotated[Count, Field(ge=1), _within(1_000_000)] = 8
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
Motion = Static | Linear | Wander | Gravity | AlongLine
_BY_KIND = Field(discriminator="kind")


def _layer_pair(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"found {quote(value)}. List pairs of layers, as [[player, bullets]].")
    return value


Collide = list[Annotated[tuple[str, str], BeforeValidator(_layer_pair)]]


Listed = Annotated[
    str, BeforeValidator(lambda v: ",".join(map(str, v)) if isinstance(v, list) else v)
]


class Group(Model):
    layer: str = "default"
    count: Objects | None = None
    share: Length | None = None
    size: Annotated[Size, _BY_KIND, _kinds(Size)] = Range(min=8, max=24)
    place: Annotated[Place, _BY_KIND, _kinds(Place)] = Uniform()
    motion: Annotated[Motion, _BY_KIND, _kinds(Motion)] = Static()
    lifetime: Lifetime | None = None
    source: Annotated[str | None, Field(alias="from")] = None
    columns: Listed | None = None  # these three say how to read `from`
    box_size: Length | None = None
    tile_layers: Listed | None = None

    @model_validator(mode="before")
    @classmethod
    def _speed_is_motions(cls, data: Any) -> Any:
        if isinstance(data, dict) and "speed" in data:
            raise Fault("speed belongs to motion: write motion: {kind: linear, speed: 2}.", "speed")
        return data

    @property
    def names_layer(self) -> bool:
        return "layer" in self.model_fields_set

    @model_validator(mode="after")
    def _read_or_generated(self) -> Self:
        reading = {"columns", "box_size", "tile_layers"}
        for key in sorted(self.model_fields_set - {"layer", "source"}):
            if (key in reading) != (self.source is not None):
                cause = (
                    "needs `from`"
                    if key in reading
                    else "cannot go with `from`, which gives the boxes"
                )
                raise Fault(f"{key} {cause}. Remove it.", key)
        return self

    @model_validator(mode="after")
    def _count_or_share(self) -> Self:
        if self.count is not None and self.share is not None:
            raise Fault("a group has a count or a share, not both. Remove one.", "share")
        return self


class World(Model):
    size: Annotated[list[Positive], Field(min_length=2, max_length=3)] | None = None
    coverage: Annotated[Number, Field(ge=1e-12, le=1000)] = 0.06
    thickness: Positive | None = None

    @model_validator(mode="before")
    @classmethod
    def _a_mapping(cls, data: Any) -> Any:
        if not isinstance(data, dict | World):
            raise ValueError("write {size: [800, 600]}, or {coverage: 0.06}.")
        return data

    @model_validator(mode="after")
    def _fixed_or_growing(self) -> Self:
        for key in ("coverage", "thickness"):
            if self.size is not None and key in self.model_fields_set:
                raise Fault(f"a world of fixed size has no {key}. Remove one of the two.", key)
        return self


class Event(Model):
    frame: Count
    collide: Collide


class Scenario(Model):
    version: Annotated[Count, Field(ge=1)] = VERSION
    name: str | None = None
    description: str = ""
    n: Objects | None = None
    frames: Frames = 120
    start: Annotated[Count, _within(10_000)] = 0
    seed: Count = 1
    dims: Annotated[Count, Field(ge=2, le=3)] | None = None
    world: World = World()
    groups: Annotated[list[Group], Field(min_length=1)]
    collide: Collide | None = None
    events: list[Event] = Field(default_factory=list)

    @property
    def axes(self) -> int:
        return self.dims or (len(self.world.size) if self.world.size else 2)

    @property
    def layer_names(self) -> tuple[str, ...]:
        names: dict[str, str] = {}
        for group in self.groups:
            names.setdefault(folded(group.layer), group.layer.strip())
        return tuple(names.values())

    @model_validator(mode="before")
    @classmethod
    def _readable_version(cls, data: Any) -> Any:
        return readable_version(data, VERSION)

    @model_validator(mode="after")
    def _axes_agree(self) -> Self:
        if self.world.size and len(self.world.size) != self.axes:
            raise Fault(f"dims is {self.axes}, so give {self.axes} numbers.", "world", "size")
        for index, group in enumerate(self.groups):
            if isinstance(group.size, Fixed) and len(group.size.value) not in (1, self.axes):
                raise Fault(f"give one number, or {self.axes}.", "groups", index, "size", "value")
            if isinstance(group.motion, AlongLine) and "xyz".index(group.motion.axis) >= self.axes:
                raise Fault("a 2D scene has no z. Add dims: 3.", "groups", index, "motion", "axis")
        return self

    @model_validator(mode="after")
    def _groups_add_up(self) -> Self:
        if sum(group.count or 0 for group in self.groups) > MAX_OBJECTS:
            raise Fault(
                f"the counts add up past the limit of {MAX_OBJECTS:,}. Use fewer.", "groups"
            )
        shared = sum(group.share or 0 for group in self.groups)
        for index, group in enumerate(self.groups):
            if group.count is None and group.share is None and not group.source and shared >= 1:
                raise Fault("the other groups leave no share. Give it one.", "groups", index)
        return self

    @model_validator(mode="after")
    def _layers_exist(self) -> Self:
        names = self.layer_names
        if len(names) > MAX_LAYERS:
            raise Fault(
                f"{len(names)} layers is past the limit of {MAX_LAYERS}. Merge some.", "groups"
            )
        if not any(group.source for group in self.groups):  # else the files must be read first
            self.check_layers(names)
        return self

    def check_layers(self, names: tuple[str, ...]) -> None:
        lists = [(("collide",), self.collide or [])]
        lists += [(("events", k, "collide"), event.collide) for k, event in enumerate(self.events)]
        for key, pairs in lists:
            for index, pair in enumerate(pairs):
                try:
                    for name in pair:
                        layer_number(name, names)
                except InputError as error:
                    raise Fault(str(error), *key, index) from None
