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
from .generate import DEFAULT_N, default_collides, generate, with_events_and_row_order
from .schema import Group, Scenario, WorldSettings


def layers_of(scenario: Scenario, files: dict[int, Scene]) -> tuple[str, ...]:
    names = []
    for index, group in enumerate(scenario.groups):
        if index in files:
            names += _file_layers(group, files[index])
        else:
            names.append(group.layer)
    return scenario.layers_with(names)


def mix(scenario: Scenario, files: dict[int, Scene], name: str) -> Scene:
    """Merge files with generated groups. `files` is keyed by group index, and counts toward n."""
    names, file_objects = layers_of(scenario, files), sum(scene.n for scene in files.values())
    bounds, ids = zip(*map(survey, files.values()), strict=True)
    world_file = _world_file_index(scenario, list(files.values()))
    if world_file is not None:
        bounds = [_first_world(list(files.values())[world_file])]
    origin, world = _world(scenario, np.array(bounds), _wrap(scenario, files))
    part = _generated_part(scenario, files, world)
    part.check_wrap()
    generated = generate(part, name)
    scenes, id_offsets = [*files.values(), generated], _id_offsets(ids)
    dtype, offset = np.result_type(*(scene.dtype for scene in scenes)), np.tile(origin, 2)
    layer_maps = [_layer_numbers(_file_layers(scenario.groups[k], files[k]), names) for k in files]
    only_files = len(files) == len(scenario.groups)
    layer_maps.append(
        np.zeros(1, np.uint8) if only_files else _layer_numbers(generated.layer_names, names)
    )

    def frames() -> Iterator[Frame]:
        for _, *parts in zip(generated.frame_numbers, *map(_stream, scenes), strict=False):
            world_box = None if parts[-1].world is None else parts[-1].world + offset
            if world_file is not None and parts[world_file].world is not None:
                world_box = parts[world_file].world
            boxes = [part.boxes for part in parts[:-1]] + [parts[-1].boxes + offset]
            yield unchecked_frame(
                np.concatenate(boxes).astype(dtype),
                np.concatenate(
                    [p.ids + id_offset for p, id_offset in zip(parts, id_offsets, strict=True)]
                ),
                np.concatenate(
                    [layer_map[p.layers] for p, layer_map in zip(parts, layer_maps, strict=True)]
                ),
                _restricted_by_files(parts, layer_maps, default_collides(scenario, names)),
                world_box,
                as_wrap(generated.wrap, world_box, generated.dims),
            )

    n = generated.n + file_objects
    notes = tuple(note for scene in files.values() for note in scene.notes)
    check_objects(n, name)
    sizes = {"n": n, "rows": n * len(generated.frame_numbers), "dtype": dtype.name}
    return replace(
        generated,
        y_down=drawn_y_down(next(iter(files.values()))),
        **sizes,
        frames=lambda: with_events_and_row_order(frames(), scenario, names),
        layer_names=names,
        notes=notes,
    )


def _sets_world_size(scenario: Scenario) -> bool:
    return "world" in scenario.model_fields_set and scenario.world.model_fields_set != {"wrap"}


def _first_world(scene: Scene) -> Array | None:
    return next((frame.world for frame in scene.frames() if frame.world is not None), None)


def _wrap(scenario: Scenario, files: dict[int, Scene]) -> Wrap:
    """Return the scenario's `wrap` if it sets one, and otherwise that of its files."""
    wrapping = {index: scene for index, scene in files.items() if any(scene.wrap)}
    if "wrap" in scenario.world.model_fields_set or not wrapping:
        return scenario.world.wrap
    first = next(iter(wrapping.values()))
    for index, scene in wrapping.items():
        alike = scene.wrap == first.wrap and np.array_equal(
            np.asarray(_first_world(scene)), np.asarray(_first_world(first))
        )
        if _sets_world_size(scenario) or not alike:
            raise Fault(
                "this file wraps in a world of its own, and the scenario has another. "
                "Say with world.wrap whether that one wraps.",
                "groups",
                index,
                "from",
            )
    return first.wrap


def _world_file_index(scenario: Scenario, files: list[Scene]) -> int | None:
    """Pick the file whose world to use, if any. A world that wraps cannot grow to fit every box."""
    if _sets_world_size(scenario):
        return None
    if wrapping := [position for position, scene in enumerate(files) if any(scene.wrap)]:
        return wrapping[0]
    if scenario.world.wrap:
        return next((k for k, scene in enumerate(files) if _first_world(scene) is not None), None)
    return None


def _world(scenario: Scenario, bounds: Array, wrap: Wrap) -> tuple[Array, WorldSettings]:
    """Return the world's origin and settings. By default it is the box around the files."""
    lows, highs = np.hsplit(bounds, 2)
    if _sets_world_size(scenario):
        return np.zeros(lows.shape[1]), scenario.world
    size = np.clip(highs.max(axis=0) - lows.min(axis=0), 1e-6, 1e30)
    return lows.min(axis=0), WorldSettings.model_construct(size=size.tolist(), wrap=wrap)


def _generated_part(scenario: Scenario, files: dict[int, Scene], world: WorldSettings) -> Scenario:
    generated_groups = [group for index, group in enumerate(scenario.groups) if index not in files]
    lengths = [len(scene.frame_numbers) for scene in files.values()]
    n, file_objects = scenario.n, sum(scene.n for scene in files.values())
    if n is None and any(group.count is None for group in generated_groups):
        n = DEFAULT_N if file_objects < DEFAULT_N else DEFAULT_N + file_objects
    changes = {
        "groups": generated_groups or [Group(count=0)],
        "collide": None,
        "events": [],
        "world": world,
    }
    changes |= {
        "rows": "grouped",
        "dims": next(iter(files.values())).dims,
        "frames": min([scenario.frames, *(length for length in lengths if length > 1)]),
        "n": max(n - file_objects, 0) if n is not None and generated_groups else None,
    }
    return scenario.model_copy(update=changes)


def _id_offsets(ids_by_file: Iterable[Array]) -> list[int]:
    """Return offsets that keep ids unique: 0 for the first file, the last for generated objects."""
    id_offsets, next_id = [], 0
    for ids in ids_by_file:
        id_offsets.append(next_id - int(ids.min(initial=0)) if id_offsets else 0)
        next_id = int(ids.max(initial=-1)) + id_offsets[-1] + 1
    return [*id_offsets, next_id]


def _stream(scene: Scene) -> Iterator[Frame]:
    """Repeat a file of one frame for ever, as a static level. A longer recording never loops."""
    return (
        scene.frames() if len(scene.frame_numbers) > 1 else itertools.repeat(next(scene.frames()))
    )


def _file_layers(group: Group, file: Scene) -> Sequence[str]:
    """A file keeps its own layers, unless its group names one for all of its boxes."""
    return [group.layer] * len(file.layer_names) if group.has_explicit_layer else file.layer_names


def _layer_numbers(layer_names: Sequence[str], names: tuple[str, ...]) -> Array:
    return np.array([layer_number(name, names) for name in layer_names], np.uint8)


def _restricted_by_files(parts: Sequence[Frame], layer_maps: list[Array], table: Array) -> Array:
    """Clear in `table` the layer pairs that do not collide in a file, such as a map's tiles."""
    for part, layer_map in zip(parts, layer_maps, strict=True):
        layers = layer_map[: len(part.collides)]
        if len(set(layers.tolist())) == len(layers):
            table[np.ix_(layers, layers)] &= part.collides
    return table
