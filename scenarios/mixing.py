"""Groups that take their boxes `from:` a file, among groups that are generated."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..core import Frame
from ..core.frame import Array
from ..core.text import folded
from .generate import DEFAULT_N, collision_changes, generate
from .scaling import survey
from .scene import Scene, layer_number
from .schema import Group, Scenario, World


def layers_of(scenario: Scenario, files: dict[int, Scene]) -> tuple[str, ...]:
    """A file keeps its own layers, unless its group names one for all of its boxes."""
    names: dict[str, str] = {}
    for index, group in enumerate(scenario.groups):
        own = (
            files[index].layer_names if index in files and not group.names_layer else [group.layer]
        )
        for name in own:
            names.setdefault(folded(name), name.strip())
    return tuple(names.values())


def mix(scenario: Scenario, files: dict[int, Scene], name: str) -> Scene:
    """`files` has the scene of each such group, by the group's place. Their objects count in n."""
    names, surveys = layers_of(scenario, files), [survey(scene) for scene in files.values()]
    dims, taken = next(iter(files.values())).dims, sum(scene.n for scene in files.values())
    others = [group for index, group in enumerate(scenario.groups) if index not in files]
    count = min(
        [
            scenario.frames,
            *(len(s.frame_numbers) for s in files.values() if len(s.frame_numbers) > 1),
        ]
    )
    origin, world = np.zeros(dims), scenario.world
    if "world" not in scenario.model_fields_set:
        origin = np.min([bounds[:dims] for bounds, _ in surveys], axis=0)
        far = np.max([bounds[dims:] for bounds, _ in surveys], axis=0)
        world = World.model_construct(size=np.clip(far - origin, 1e-6, 1e30).tolist())
    n = scenario.n
    if n is None and any(group.count is None for group in others):
        n = DEFAULT_N + taken * (taken >= DEFAULT_N)
    changes = {"groups": others or [Group(count=0)], "collide": None, "events": [], "world": world}
    changes |= {
        "dims": dims,
        "frames": count,
        "n": max(n - taken, 0) if n is not None and others else None,
    }
    made = generate(scenario.model_copy(update=changes), name)
    scenes = [*files.values(), made]
    dtype = np.result_type(*(scene.dtype for scene in scenes))
    renames = [
        _numbers(
            [group.layer] * len(files[k].layer_names)
            if group.names_layer
            else files[k].layer_names,
            names,
        )
        for k, group in enumerate(scenario.groups)
        if k in files
    ]
    renames.append(_numbers(made.layer_names, names) if others else np.zeros(1, np.uint8))
    shifts, next_id = [], None  # the first file keeps its ids, and the others follow on
    for _, ids in surveys:
        shifts.append(0 if next_id is None else next_id - int(ids.min(initial=0)))
        next_id = int(ids.max(initial=-1)) + shifts[-1] + 1
    shifts.append(next_id)

    def frames() -> Iterator[Frame]:
        # One frame is a level, and stays. A recording never loops.
        streams = [
            s.frames() if len(s.frame_numbers) > 1 else itertools.repeat(next(s.frames()))
            for s in scenes
        ]
        tables, collides = collision_changes(scenario, names), None
        for number, parts in zip(range(count), zip(*streams, strict=False), strict=False):
            collides = tables.get(number, collides)
            boxes = [part.boxes for part in parts[:-1]] + [parts[-1].boxes + np.tile(origin, 2)]
            hint = parts[-1].world
            yield Frame._trusted(
                np.concatenate(boxes).astype(dtype),
                np.concatenate(
                    [part.ids + shift for part, shift in zip(parts, shifts, strict=True)]
                ),
                np.concatenate(
                    [new[part.layers] for part, new in zip(parts, renames, strict=True)]
                ),
                _inherited(parts, renames, len(names)) if collides is None else collides,
                None if hint is None else hint + np.tile(origin, 2),
            )

    notes = tuple(note for scene in files.values() for note in scene.notes)
    return replace(
        made,
        n=made.n + taken,
        rows=(made.n + taken) * count,
        dtype=dtype.name,
        frames=frames,
        layer_names=names,
        notes=notes,
    )


def _numbers(own: list[str] | tuple[str, ...], names: tuple[str, ...]) -> Array:
    return np.array([layer_number(name, names) for name in own], np.uint8)


def _inherited(parts: tuple[Frame, ...], renames: list[Array], size: int) -> Array:
    """All layers collide, but for those that a file keeps apart, as a map does its tiles."""
    table = np.ones((size, size), bool)
    for part, new in zip(parts, renames, strict=True):
        own = new[: len(part.collides)]
        if len(set(own.tolist())) == len(own):
            table[np.ix_(own, own)] &= part.collides
    return table
