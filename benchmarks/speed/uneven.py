"""Uneven scenes for `cliffs.py`: random scenario settings, and twists that scenarios lack."""

import copy
import random
from typing import Any

import numpy as np

from cbench.core import Frame
from cbench.core.frame import Array

LAYERS = "abcd"
GROUP_CHOICES: dict[str, list[Any]] = {
    "layer": list(LAYERS),
    "share": [0.002, 0.03, 0.3, 1, 1],
    "size": [
        *(0, 1, 16, 200, [8, 24], [1, 100]),
        *({"kind": "heavy-tailed", "alpha": alpha, "max": 10**5} for alpha in (1, 2)),
        *({"kind": "thin", "length": length} for length in ([64, 256], [10, 5000])),
    ],
    "place": [
        *("uniform", "uniform", "lattice", "line-straddling", {"kind": "ring", "width": 0.001}),
        *(
            {"kind": "clustered", "clusters": k, "spread": s}
            for k in (1, 30)
            for s in (0, 0.002, 0.04)
        ),
    ],
    "motion": [
        "static",
        "static",
        "linear",
        "wander",
        "along-line",
        {"kind": "linear", "speed": 300},
    ],
    "lifetime": [None, None, [2, 6], [50, 500]],
    "teleport": [0, 0, 0.01, 1],
    "pool": [None, None, None, {"parked": 0.2}, {"parked": 0.9}],
    "burst": [None, None, None, None, {"frame": 4}],
}
SCENE_CHOICES: dict[str, list[Any]] = {
    "dims": [2, 2, 3],
    "rows": ["grouped", "stable", "append", "swap-with-last", "shuffled"],
    "world": [
        *({"coverage": coverage} for coverage in (1e-6, 0.001, 0.06, 0.06, 1)),
        {"coverage": 0.1, "thickness": 32},
    ],
    "twist": ["none", "none", "parked", "islands", "scrolling", "convoys"],
    "asked": ["near", "near", "anywhere", "outside"],
    "events": [
        [],
        *([{"frame": 4} | what] for what in ({"turn": True}, {"scale": 1e-3}, {"scale": 1e3})),
    ],
}


def random_choices(table: dict[str, list[Any]], rng: random.Random) -> dict[str, Any]:
    return {key: rng.choice(values) for key, values in table.items()}


def with_layer_rules(settings: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    used = sorted({group["layer"] for group in settings["groups"]})
    layer_pairs = [[a, b] for a in used for b in used if a <= b]
    change = {"frame": 4, "change_layer": {"from": rng.choice(used), "to": rng.choice(used)}}
    events = [event for event in settings["events"] if "change_layer" not in event]
    events += [change] if rng.random() < 0.3 else []
    return settings | {
        "collide": rng.sample(layer_pairs, rng.randint(1, len(layer_pairs))),
        "events": events,
    }


def random_settings(rng: random.Random) -> dict[str, Any]:
    groups = [random_choices(GROUP_CHOICES, rng) for _ in range(rng.randint(1, 4))]
    return with_layer_rules(random_choices(SCENE_CHOICES, rng) | {"groups": groups}, rng)


def mutated(settings: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    settings = copy.deepcopy(settings)
    if rng.random() < 0.25:
        target, table = settings, SCENE_CHOICES
    else:
        target, table = rng.choice(settings["groups"]), GROUP_CHOICES
    key = rng.choice(list(table))
    target[key] = rng.choice(table[key])
    return with_layer_rules(settings, rng) if key == "layer" else settings


def twisted(frame: Frame, number: int, twist: str) -> Frame:
    """Move each object of frame `number` by a rule that depends on its id."""
    direction = np.array([1.0, 0.6, 0.3])[: frame.dims]
    shifts = np.zeros((len(frame), frame.dims))
    if twist == "parked":  # One in a hundred lies very far off.
        shifts[frame.ids % 100 == 0] = 1e9 * direction
    elif twist == "islands":  # There are five copies of the world, with emptiness between them.
        shifts = np.outer(frame.ids % 5, 2e5 * direction)
    elif twist == "scrolling":  # Everything shares a high speed.
        shifts += 500 * number * direction
    elif twist == "convoys":  # Three crowds, far apart, each have a speed of their own.
        crowds = frame.ids % 3
        shifts = np.outer(crowds * 1e5 + (crowds - 1) * 500 * number, direction)
    boxes = (frame.boxes + np.tile(shifts, 2)).astype(frame.boxes.dtype)
    return Frame(boxes, frame.ids, frame.layers, frame.collides)


def question_shifts(
    positions: Array, frame: Frame, placement: str, rng: np.random.Generator
) -> Array:
    """The offsets that move questions from near the objects to where `placement` puts them."""
    low = frame.boxes[:, : frame.dims].min(axis=0).astype(float)
    high = frame.boxes[:, frame.dims :].max(axis=0).astype(float)
    if placement == "anywhere":
        return rng.uniform(low, high, positions.shape) - positions
    if placement == "outside":
        directions = rng.normal(size=positions.shape)
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        return directions * (high - low).max() * 10.0 ** rng.uniform(0, 2, (len(positions), 1))
    return np.zeros(positions.shape)
