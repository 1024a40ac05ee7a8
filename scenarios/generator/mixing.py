"""Groups that take their boxes `from:` a file, among groups that are generated."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...core import Frame
from ...core.frame import Array, as_wrap, unchecked_frame
from ...core.limits import check_objects
from ..scaling import survey
from ..scene import Scene, drawn_y_down, layer_number
from ..wrapping import Wrap
from .document import Fault
from .generate import DEFAULT_N, finished, generate, parked_apart
from .schema import Group, Scenario, WorldSettings


def layers_of(scenario: Scenario, files: dict[int, Scene]) -> tuple[str, ...]:
    names = []
    for index, group in enumerate(scenario.groups):
        if index in files:
            names += _own_layers(group, files[index])
        else:
            names.append(group.layer)
    return scenario.layers_with(names)


def mix(scenario: Scenario, files: dict[int, Scene], name: str) -> Scene:
    """`files` has the scene of each such group, by the group's place. Their objects count in n."""
    names, taken = layers_of(scenario, files), sum(scene.n for scene in files.values())
    bounds, ids = zip(*map(survey, files.values()), strict=True)
    leader = _giver_of_world(scenario, list(files.values()))
    if leader is not None:
        bounds = [_first_world(list(files.values())[leader])]
    origin, world = _world(scenario, np.array(bounds), _wrap(scenario, files))
    part = _generated_part(scenario, files, world)
    part.check_wrap()
    made = generate(part, name)
    scenes, shifts = [*files.values(), made], _id_shifts(ids)
    dtype, offset = np.result_type(*(scene.dtype for scene in scenes)), np.tile(origin, 2)
    renames = [_numbers(_own_layers(scenario.groups[k], files[k]), names) for k in files]
    only_files = len(files) == len(scenario.groups)
    renames.append(np.zeros(1, np.uint8) if only_files else _numbers(made.layer_names, names))

    def frames() -> Iterator[Frame]:
        for _, *parts in zip(made.frame_numbers, *map(_stream, scenes), strict=False):
            hint = None if parts[-1].world is None else parts[-1].world + offset
            if leader is not None and parts[leader].world is not None:
                hint = parts[leader].world
            boxes = [part.boxes for part in parts[:-1]] + [parts[-1].boxes + offset]
            yield unchecked_frame(
                np.concatenate(boxes).astype(dtype),
                np.concatenate([p.ids + shift for p, shift in zip(parts, shifts, strict=True)]),
                np.concatenate([new[p.layers] for p, new in zip(parts, renames, strict=True)]),
                _inherited(parts, renames, parked_apart(scenario, names)),
                hint,
                as_wrap(made.wrap, hint, made.dims),
            )

    n, notes = made.n + taken, tuple(note for scene in files.values() for note in scene.notes)
    check_objects(n, name)
    sizes = {"n": n, "rows": n * len(made.frame_numbers), "dtype": dtype.name}
    return replace(
        made,
        y_down=drawn_y_down(next(iter(files.values()))),
        **sizes,
        frames=lambda: finished(frames(), scenario, names),
        layer_names=names,
        notes=notes,
    )


def _sizes_its_world(scenario: Scenario) -> bool:
    return "world" in scenario.model_fields_set and scenario.world.model_fields_set != {"wrap"}


def _first_world(scene: Scene) -> Array | None:
    return next((frame.world for frame in scene.frames() if frame.world is not None), None)


def _wrap(scenario: Scenario, files: dict[int, Scene]) -> Wrap:
    """As the scenario says, or else as its files do."""
    wrapping = {index: scene for index, scene in files.items() if any(scene.wrap)}
    if "wrap" in scenario.world.model_fields_set or not wrapping:
        return scenario.world.wrap
    first = next(iter(wrapping.values()))
    for index, scene in wrapping.items():
        alike = scene.wrap == first.wrap and np.array_equal(
            np.asarray(_first_world(scene)), np.asarray(_first_world(first))
        )
        if _sizes_its_world(scenario) or not alike:
            raise Fault(
                "this file wraps in a world of its own, and the scenario has another. "
                "Say with world.wrap whether that one wraps.",
                "groups",
                index,
                "from",
            )
    return first.wrap


def _giver_of_world(scenario: Scenario, files: list[Scene]) -> int | None:
    """The file whose world is the scene's. One that wraps cannot grow to hold every box."""
    if _sizes_its_world(scenario):
        return None
    if wrapping := [place for place, scene in enumerate(files) if any(scene.wrap)]:
        return wrapping[0]
    if scenario.world.wrap:
        return next((k for k, scene in enumerate(files) if _first_world(scene) is not None), None)
    return None


def _world(scenario: Scenario, bounds: Array, wrap: Wrap) -> tuple[Array, WorldSettings]:
    """Its origin and its size. Unless the scenario gives one, it is the box around the files."""
    lows, highs = np.hsplit(bounds, 2)
    if _sizes_its_world(scenario):
        return np.zeros(lows.shape[1]), scenario.world
    size = np.clip(highs.max(axis=0) - lows.min(axis=0), 1e-6, 1e30)
    return lows.min(axis=0), WorldSettings.model_construct(size=size.tolist(), wrap=wrap)


def _generated_part(scenario: Scenario, files: dict[int, Scene], world: WorldSettings) -> Scenario:
    others = [group for index, group in enumerate(scenario.groups) if index not in files]
    lengths = [len(scene.frame_numbers) for scene in files.values()]
    n, taken = scenario.n, sum(scene.n for scene in files.values())
    if n is None and any(group.count is None for group in others):
        n = DEFAULT_N if taken < DEFAULT_N else DEFAULT_N + taken
    changes = {"groups": others or [Group(count=0)], "collide": None, "events": [], "world": world}
    changes |= {
        "rows": "grouped",
        "dims": next(iter(files.values())).dims,
        "frames": min([scenario.frames, *(length for length in lengths if length > 1)]),
        "n": max(n - taken, 0) if n is not None and others else None,
    }
    return scenario.model_copy(update=changes)


def _id_shifts(ids_by_file: Iterable[Array]) -> list[int]:
    """The first file keeps its ids. The other files follow on, and then the generated objects."""
    shifts, next_id = [], 0
    for ids in ids_by_file:
        shifts.append(next_id - int(ids.min(initial=0)) if shifts else 0)
        next_id = int(ids.max(initial=-1)) + shifts[-1] + 1
    return [*shifts, next_id]


def _stream(scene: Scene) -> Iterator[Frame]:
    """One frame is a level, and stays. A recording never loops."""
    return (
        scene.frames() if len(scene.frame_numbers) > 1 else itertools.repeat(next(scene.frames()))
    )


def _own_layers(group: Group, file: Scene) -> Sequence[str]:
    """A file keeps its own layers, unless its group names one for all of its boxes."""
    return [group.layer] * len(file.layer_names) if group.names_layer else file.layer_names


def _numbers(own: Sequence[str], names: tuple[str, ...]) -> Array:
    return np.array([layer_number(name, names) for name in own], np.uint8)


def _inherited(parts: Sequence[Frame], renames: list[Array], table: Array) -> Array:
    """`table`, without the layers that a file keeps apart, as a map does its tiles."""
    for part, new in zip(parts, renames, strict=True):
        own = new[: len(part.collides)]
        if len(set(own.tolist())) == len(own):
            table[np.ix_(own, own)] &= part.collides
    return table
