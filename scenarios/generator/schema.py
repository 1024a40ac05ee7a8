"""What a scenario file may say. Lengths are in world units, speeds in units per frame."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, model_validator

from ...core import InputError
from ...core.errors import quote
from ...core.limits import MAX_FRAMES, MAX_LAYERS, MAX_OBJECTS
from ...core.text import normalised_name
from ..scene import layer_number
from ..wrapping import Wrap, for_each_axis, parse_wrap
from .document import Fault, Key, Model, readable_version
from .kinds import (
    AlongLine,
    AnyMotion,
    AnyPlace,
    AnySize,
    Coordinate,
    Count,
    Fixed,
    Fraction,
    Frames,
    Gravity,
    Lattice,
    Length,
    Lifetime,
    Linear,
    Number,
    Objects,
    Positive,
    Range,
    Static,
    Uniform,
    at_most,
    kind_name,
)

VERSION = 1


def _layer_pair(value: Any) -> Any:
    if not isinstance(value, list) or len(value) != 2:
        raise ValueError(f"found {quote(value)}. List pairs of layers, as [[player, bullets]].")
    return value


Collide = list[Annotated[tuple[str, str], BeforeValidator(_layer_pair)]]


_SOLID_KIND = BeforeValidator(lambda value: "box" if value is True else kind_name(value))


def _as_flag_text(value: Any) -> Any:
    """Convert a list or a boolean to the text that would be typed after a flag."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return str(value).lower() if isinstance(value, bool) else value


FlagText = Annotated[str, BeforeValidator(_as_flag_text)]


WorkloadText = Annotated[
    str, BeforeValidator(lambda v: "+".join(map(_workload_part, v)) if isinstance(v, list) else v)
]


def _workload_part(item: Any) -> str:
    """Convert a mapping such as `raycast: {rays: 200}` to the spec `raycast:rays=200`."""
    if not isinstance(item, dict):
        return str(item)
    if len(item) != 1 or not isinstance(settings := next(iter(item.values())), dict):
        raise ValueError(f"found {quote(item)}. Write for example raycast: {{rays: 200}}.")
    return f"{next(iter(item))}:{','.join(f'{key}={value}' for key, value in settings.items())}"


class ObjectPool(Model):
    parked: Fraction = 0.5
    layer: str = "parked"
    at: tuple[Coordinate, ...] | None = None


class Repeating(Model):
    frame: Count
    every: Frames | None = None

    def is_due(self, number: int) -> bool:
        since = number - self.frame
        return since == 0 or (since > 0 and self.every is not None and since % self.every == 0)


class Group(Model):
    layer: str = "default"
    count: Objects | None = None
    share: Length | None = None
    size: AnySize = Range(min=8, max=24)
    place: AnyPlace = Uniform()
    motion: AnyMotion = Static()
    lifetime: Lifetime | None = None
    pool: ObjectPool | None = None
    burst: Repeating | None = None
    teleport: Fraction = 0
    solid: Annotated[Literal["box", "upright", "circle"], _SOLID_KIND] | None = None
    source: Annotated[str | None, Field(alias="from")] = None
    # The next four fields say how to read the file that `from` names.
    columns: FlagText | None = None
    box_size: Length | None = None
    tile_layers: FlagText | None = None
    encoding: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _refuse_speed_outside_motion(cls, data: Any) -> Any:
        if isinstance(data, dict) and "speed" in data:
            raise Fault("speed belongs to motion: write motion: {kind: linear, speed: 2}.", "speed")
        return data

    @property
    def has_explicit_layer(self) -> bool:
        return "layer" in self.model_fields_set

    @model_validator(mode="after")
    def _read_or_generated(self) -> Self:
        read_options = {"columns", "box_size", "tile_layers", "encoding"}
        for key in sorted(self.model_fields_set - {"layer", "source"}):
            if (key in read_options) != (self.source is not None):
                cause = (
                    "needs `from`"
                    if key in read_options
                    else "cannot go with `from`, which gives the boxes"
                )
                raise Fault(f"{key} {cause}. Remove it.", key)
        return self

    @model_validator(mode="after")
    def _solid_moves_by_physics(self) -> Self:
        if self.solid and not isinstance(self.motion, Static | Linear | AlongLine):
            raise Fault(
                "a solid body's motion is static, linear or along-line. Pick one.", "motion"
            )
        return self

    @model_validator(mode="after")
    def _count_or_share(self) -> Self:
        if self.count is not None and self.share is not None:
            raise Fault("a group has a count or a share, not both. Remove one.", "share")
        return self


def _wrap(value: Any) -> Wrap:
    if (wrap := parse_wrap(value)) is None:
        raise ValueError(
            f"found {quote(value)}. Write true, the axes that wrap, as [x], or a boolean for each, "
            "as [true, false]."
        )
    return wrap


class WorldSettings(Model):
    size: Annotated[list[Positive], Field(min_length=2, max_length=3)] | None = None
    coverage: Annotated[Number, Field(ge=1e-12, le=1000)] = 0.06
    thickness: Positive | None = None
    wrap: Annotated[Wrap, PlainValidator(_wrap)] = False

    @model_validator(mode="before")
    @classmethod
    def _require_mapping(cls, data: Any) -> Any:
        if not isinstance(data, dict | WorldSettings):
            raise ValueError("write {size: [800, 600]}, or {coverage: 0.06}.")
        return data

    @model_validator(mode="after")
    def _fixed_or_growing(self) -> Self:
        for key in ("coverage", "thickness"):
            if self.size is not None and key in self.model_fields_set:
                raise Fault(f"a world of fixed size has no {key}. Remove one of the two.", key)
        return self


class Physics(Model):
    gravity: Length = 0.25
    friction: Length = 0.5
    bounce: Fraction = 0
    spin: Annotated[Number, Field(ge=-10, le=10)] = 0


class LayerChange(Model):
    old: Annotated[str, Field(alias="from")]
    new: Annotated[str, Field(alias="to")]
    share: Fraction = 1


class Event(Repeating):
    collide: Collide | None = None
    change_layer: LayerChange | None = None
    turn: bool = False
    scale: Positive = 1

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.model_fields_set <= {"frame", "every"}:
            raise Fault("the event does nothing. Add collide, change_layer, turn or scale.")
        return self


def _zero_or_measurable(churn: float) -> float:
    if 0 < churn < 1 / MAX_FRAMES:
        raise ValueError(
            f"{churn:g} is too rare to happen. Give 0, or at least {1 / MAX_FRAMES:g}."
        )
    return churn


def _obstacle_to(name: str, group: Group) -> str | None:
    """What in a group would keep the scene from having the property of that name."""
    if group.source:
        return "comes from a file"
    if group.solid:
        return "has solid bodies, which go where physics takes them"
    if isinstance(group.motion, Gravity) and name != "size_spread":
        return "falls, which changes that from frame to frame"
    if (group.pool or group.burst) and name in ("churn", "moving_share", "straddling_share"):
        return "has a pool or a burst"
    if isinstance(group.place, Lattice) and name == "clustering":
        return "lies on a lattice"
    return None


_PROPERTIES = ("speed", "size_spread", "clustering", "moving_share", "straddling_share", "churn")
RowOrder = Literal["grouped", "stable", "append", "swap-with-last", "shuffled"]


class Scenario(Model):
    version: Annotated[Count, Field(ge=1)] = VERSION
    name: str | None = None
    description: str = ""
    n: Objects | None = None
    frames: Frames = 120
    start: Annotated[Count, at_most(10_000)] = 0
    seed: Count = 1
    dims: Annotated[Count, Field(ge=2, le=3)] | None = None
    world: WorldSettings = WorldSettings()
    groups: Annotated[list[Group], Field(min_length=1)]
    collide: Collide | None = None
    events: list[Event] = Field(default_factory=list)
    rows: Annotated[RowOrder, BeforeValidator(kind_name)] = "grouped"
    physics: Physics = Physics()
    workload: WorkloadText | None = None
    # These six are properties of the whole scene, which properties.py gives to its groups.
    speed: Length | None = None
    size_spread: Annotated[Number, Field(ge=1, le=1e6)] | None = None
    clustering: Annotated[Number, Field(ge=1, le=1e6)] | None = None
    moving_share: Fraction | None = None
    straddling_share: Fraction | None = None
    churn: Annotated[Fraction, AfterValidator(_zero_or_measurable)] | None = None

    @property
    def axes(self) -> int:
        return self.dims or (len(self.world.size) if self.world.size else 2)

    @property
    def wrap(self) -> tuple[bool, ...]:
        return for_each_axis(self.world.wrap, self.axes)

    @property
    def layer_names(self) -> tuple[str, ...]:
        return self.layers_with(group.layer for group in self.groups)

    def layers_with(self, group_layers: Iterable[str]) -> tuple[str, ...]:
        """Return the groups' layers, followed by those that only pools and events name."""
        changes = [event.change_layer.new for event in self.events if event.change_layer]
        names: dict[str, str] = {}
        for name in (*group_layers, *(g.pool.layer for g in self.groups if g.pool), *changes):
            names.setdefault(normalised_name(name), name.strip())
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
            if group.pool and group.pool.at is not None and len(group.pool.at) != self.axes:
                raise Fault(f"give {self.axes} numbers.", "groups", index, "pool", "at")
            if group.solid and self.axes == 3:
                raise Fault(
                    "solid bodies are 2D only. Use motion: gravity.", "groups", index, "solid"
                )
        return self

    @model_validator(mode="after")
    def _can_have_its_properties(self) -> Self:
        for name in (name for name in _PROPERTIES if getattr(self, name) is not None):
            for index, group in enumerate(self.groups):
                if obstacle := _obstacle_to(name, group):
                    raise Fault(
                        f"group {index} {obstacle}. Use another scenario, or a group's own key.",
                        name,
                    )
        is_still = all(isinstance(group.motion, Static) for group in self.groups)
        if self.speed is not None and is_still and not self.moving_share:
            raise Fault("nothing in this scene moves. Set moving_share too.", "speed")
        return self

    @model_validator(mode="after")
    def _can_wrap(self) -> Self:
        # If groups come from files, this must wait until those are read.
        if not any(group.source for group in self.groups):
            self.check_wrap()
        return self

    def check_wrap(self) -> None:
        try:
            wrap = self.wrap
        except InputError as error:
            raise Fault(str(error), "world", "wrap") from None
        if not any(wrap) or not any(group.solid for group in self.groups):
            return
        if self.physics.spin:
            raise Fault("turning drums cannot wrap. Remove physics.spin, or this.", "world", "wrap")
        if wrap[1] and self.physics.gravity:
            raise Fault(
                "solid bodies would fall for ever. Wrap only x, or set physics.gravity to 0.",
                "world",
                "wrap",
            )

    @model_validator(mode="after")
    def _groups_add_up(self) -> Self:
        if sum(group.count or 0 for group in self.groups) > MAX_OBJECTS:
            raise Fault(
                f"the counts add up past the limit of {MAX_OBJECTS:,}. Use fewer.", "groups"
            )
        total_share = sum(group.share or 0 for group in self.groups)
        for index, group in enumerate(self.groups):
            if (
                group.count is None
                and group.share is None
                and not group.source
                and total_share >= 1
            ):
                raise Fault("the other groups leave no share. Give it one.", "groups", index)
        return self

    @model_validator(mode="after")
    def _layers_exist(self) -> Self:
        names = self.layer_names
        if len(names) > MAX_LAYERS:
            raise Fault(
                f"{len(names)} layers is past the limit of {MAX_LAYERS}. Merge some.", "groups"
            )
        # If groups come from files, this must wait until those are read.
        if not any(group.source for group in self.groups):
            self.check_layers(names)
        return self

    def check_layers(self, names: tuple[str, ...]) -> None:
        named: list[tuple[Key, Sequence[str]]] = [
            (("collide", index), pair) for index, pair in enumerate(self.collide or [])
        ]
        for k, event in enumerate(self.events):
            named += [(("events", k, "collide", i), p) for i, p in enumerate(event.collide or [])]
            if event.change_layer:
                named.append((("events", k, "change_layer", "from"), [event.change_layer.old]))
        for key, layers in named:
            try:
                for name in layers:
                    layer_number(name, names)
            except InputError as error:
                raise Fault(str(error), *key) from None
