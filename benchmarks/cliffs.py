"""Search scenario settings for the scenes on which `auto` and `strips` do worst.

Each scene is timed beside a uniform one with as many boxes and pairs. The search starts from the
built-in scenes and from random ones, and then mutates the worst that it has found. The worst scenes
are written to `build/cliffs`, where `cbench run --scenario` can take them.
"""

import copy
import json
import random
import sys
import time
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from common import ROOT, publish

from cbench.core import Frame, LimitError
from cbench.harness.verify.compare import to_keys
from cbench.harness.verify.reference import true_pairs
from cbench.scenarios.scene import Options
from cbench.scenarios.source import builtin_names, open_scene
from cbench.strategies import create

N, FRAMES, RANDOM, MUTATED = 20_000, 8, 30, 20
MOST_PAIRS = 30  # for each box. Past this a frame's time goes into writing them down
SPECS, LAYERS, FOLDER = ("auto", "strips"), "abcd", ROOT / "build" / "cliffs"
GROUP: dict[str, list[Any]] = {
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
SCENE: dict[str, list[Any]] = {
    "dims": [2, 2, 3],
    "rows": ["grouped", "stable", "append", "swap-with-last", "shuffled"],
    "world": [
        *({"coverage": coverage} for coverage in (1e-6, 0.001, 0.06, 0.06, 1)),
        {"coverage": 0.1, "thickness": 32},
    ],
    "events": [
        [],
        *([{"frame": 4} | what] for what in ({"turn": True}, {"scale": 1e-3}, {"scale": 1e3})),
    ],
}


@dataclass
class Trial:
    name: str
    over_uniform: dict[str, float]
    over_neighbours: dict[str, float]
    settings: dict[str, Any] | None = None

    def badness(self) -> float:
        return max(*self.over_uniform.values(), *self.over_neighbours.values())


def seconds(spec: str, frames: list[Frame]) -> np.ndarray:
    strategy, marks = create(spec), []
    for frame in frames:
        start = time.perf_counter()
        strategy.update(frame)
        strategy.pairs()
        marks.append(time.perf_counter() - start)
    return np.array(marks)


def count_pairs(frames: list[Frame]) -> list[int]:
    strategy = create("strips")
    return [strategy.update(frame) or len(strategy.pairs()) for frame in frames]


@cache
def uniform(dims: int, n: int, pairs_per_box: float) -> list[Frame]:
    coverage = max(pairs_per_box, 1e-3) / 2 ** (dims - 1)
    for _ in range(2):  # the first guess leaves out the world's edges
        sets = (f"dims={dims}", f"world.coverage={coverage}")
        frames = list(open_scene("uniform", Options(n, FRAMES, sets=sets)).frames())
        coverage *= (pairs_per_box * n + 20) / (count_pairs(frames[:1])[0] + 20)
    return frames


def trial(source: str, repeats: int = 3, check: bool = False) -> Trial | None:
    frames = list(open_scene(source, Options(N, FRAMES)).frames())
    try:
        pairs, boxes = np.array(count_pairs(frames)), np.array([len(f) for f in frames])
    except LimitError:
        return None
    if pairs.max() > MOST_PAIRS * N or (n := round(boxes[1:].mean(), -2)) < N / 4:
        return None
    even = uniform(frames[0].dims, int(n), float(f"{pairs[1:].mean() / n:.2g}"))
    found, work = Trial(source, {}, {}), boxes + pairs
    for spec in SPECS:
        turns = [(seconds(spec, frames), seconds(spec, even)) for _ in range(repeats)]
        own, plain = np.min(turns, axis=0)
        found.over_uniform[spec] = own[1:].mean() / plain[1:].mean()
        # A frame that holds more than its neighbours may take that much longer.
        around = [
            own[side] * np.maximum(work[1:-1] / np.maximum(work[side], 1), 1)
            for side in (np.s_[:-2], np.s_[2:])
        ]
        around[0][0] = 0  # the first frame is no measure
        found.over_neighbours[spec] = (own[1:-1] / np.maximum(*around)).max()
        if check:
            strategy = create(spec)
            for frame in frames:
                strategy.update(frame)
            assert np.array_equal(to_keys(strategy.pairs()), true_pairs(frames[-1])), source
    return found


def drawn(table: dict[str, list[Any]], rng: random.Random) -> dict[str, Any]:
    return {key: rng.choice(values) for key, values in table.items()}


def with_layer_rules(settings: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    used = sorted({group["layer"] for group in settings["groups"]})
    couples = [[a, b] for a in used for b in used if a <= b]
    change = {"frame": 4, "change_layer": {"from": rng.choice(used), "to": rng.choice(used)}}
    events = [event for event in settings["events"] if "change_layer" not in event]
    events += [change] if rng.random() < 0.3 else []
    return settings | {
        "collide": rng.sample(couples, rng.randint(1, len(couples))),
        "events": events,
    }


def random_settings(rng: random.Random) -> dict[str, Any]:
    groups = [drawn(GROUP, rng) for _ in range(rng.randint(1, 4))]
    return with_layer_rules(drawn(SCENE, rng) | {"groups": groups}, rng)


def mutated(settings: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    settings = copy.deepcopy(settings)
    target, table = (
        (settings, SCENE) if rng.random() < 0.25 else (rng.choice(settings["groups"]), GROUP)
    )
    key = rng.choice(list(table))
    target[key] = rng.choice(table[key])
    return with_layer_rules(settings, rng) if key == "layer" else settings


def search(seed: int) -> list[Trial]:
    rng, trials = random.Random(seed), []
    FOLDER.mkdir(parents=True, exist_ok=True)
    while len(trials) < RANDOM + MUTATED:
        worst = sorted(trials, key=Trial.badness)[-5:]
        settings = (
            random_settings(rng)
            if len(trials) < RANDOM
            else mutated(rng.choice(worst).settings, rng)
        )
        path = FOLDER / f"{len(trials)}.yaml"
        path.write_text(json.dumps(settings | {"n": N, "frames": FRAMES}))
        if found := trial(str(path)):
            found.settings = settings
            trials.append(found)
    return trials


def main(seed: int = 1) -> None:
    own = [found for name in builtin_names() if (found := trial(name, 9, check=True))]
    searched, rows = search(seed), []
    for label, trials in ((f"{len(own)} built-in", own), (f"{len(searched)} searched", searched)):
        for measure in ("over_uniform", "over_neighbours"):
            cells = []
            for spec in SPECS:
                ranked = sorted(trials, key=lambda t: getattr(t, measure)[spec])
                again = [trial(t.name, 15) or t for t in ranked[-3:]]  # the worst may be noise
                value, name = max((getattr(t, measure)[spec], t.name) for t in again)
                print(f"{spec}, {measure}: {value:.1f} on {name}")
                cells += [
                    f"{getattr(ranked[len(ranked) // 2], measure)[spec]:.1f}×",
                    f"{value:.1f}×",
                ]
            what = (
                "the scene over a uniform one"
                if measure == "over_uniform"
                else "a frame over its neighbours"
            )
            rows.append([label, what, *cells])
    headings = [f"`{spec}`, {which}" for spec in SPECS for which in ("median", "worst")]
    publish("docs/performance.md", "cliffs", ["scenes", "time of", *headings], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
