"""Search for the scenes on which `auto` does worst, in each workload.

Each scene is timed beside a uniform one with as many boxes and answers. The search tries the
built-in scenes, plain and twisted, then random ones, and then mutates the worst that it has found.
The settings of the searched scenes are written to `build/cliffs`. The argument is a seed.
"""

import json
import random
import statistics
import sys
import time
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

from cbench.core import Frame, LimitError
from cbench.harness.workloads import choose_workload
from cbench.harness.workloads.step import Step
from cbench.harness.workloads.workload import Expected, Workload
from cbench.scenarios.scene import Options
from cbench.scenarios.source import builtin_names, open_scene
from cbench.strategies import create

from ..common import ROOT, in_new_process, publish
from .uneven import SCENE_CHOICES, mutated, question_shifts, random_settings, twisted

N, QUESTIONS, FRAMES, RANDOM_TRIALS, MUTATED_TRIALS = 20_000, 5000, 7, 30, 20
MAX_ANSWERS_PER_BOX = 30  # Past this, a frame's time goes mostly into writing out the answers.
FOLDER = ROOT / "build" / "cliffs"
WORKLOADS = {
    "pairs": choose_workload("pairs"),
    "query": choose_workload(f"query:probes={QUESTIONS}"),
    "raycast": choose_workload(f"raycast:rays={QUESTIONS},across=true"),
    "nearest": choose_workload(f"nearest:points={QUESTIONS},k=8"),
    "within": choose_workload(f"within:points={QUESTIONS}"),
    "swept": choose_workload("swept"),
    "events": choose_workload("events"),
}
CORRIDOR_SIZES = {
    "points": "0",
    "small cubes": "1",
    "cubes half as wide as the corridor": "16",
    "rods": "{kind: thin, length: [10, 5000]}",
    "specks, and a few huge boxes": "{kind: heavy-tailed, alpha: 1, max: 100000}",
}
POSITION_INPUTS = ("probes", "ray_starts", "nearest_points", "within_points")


@dataclass
class Trial:
    source: str
    twist: str = "none"
    placement: str = "near"
    settings: dict[str, Any] = field(default_factory=dict)
    ratio_to_uniform: dict[str, float] = field(default_factory=dict)
    spike_ratio: dict[str, float] = field(default_factory=dict)
    sets: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.source} with the twist {self.twist}, asked {self.placement}"


def steps_of(workload: Workload, scene: Any, frames: list[Frame], placement: str) -> list[Step]:
    ask, rng, steps = workload.input_generator(scene), np.random.default_rng(0), []
    for frame in frames:
        inputs = ask(frame)
        for name in set(POSITION_INPUTS) & set(inputs):
            shifts = question_shifts(inputs[name][:, : frame.dims], frame, placement, rng)
            moved = inputs[name] + np.tile(shifts, inputs[name].shape[1] // frame.dims)
            inputs[name] = moved.astype(frame.boxes.dtype)
        steps.append(Step(frame, inputs))
    return steps


def play(
    workload: Workload, steps: list[Step], max_answers: float = np.inf
) -> tuple[np.ndarray, np.ndarray]:
    """The seconds and the number of answers of each frame."""
    player, seconds, counts = workload.player(create("auto")), [], []
    for step in steps:
        started = time.perf_counter()
        player.update(step.frame)
        answer = workload.ask(player, step)
        seconds.append(time.perf_counter() - started)
        # The cost of events follows the number of contacts, and not the number that change.
        counts.append(
            len(player.index.pairs()) if workload.name == "events" else workload.count(answer)
        )
        if counts[-1] > max_answers:
            raise LimitError("too many answers to tell anything")
    return np.array(seconds), np.array(counts)


def answers_of(workload: Workload, steps: list[Step]) -> np.ndarray | None:
    """The number of answers in each frame, or None if there are too many."""
    try:
        return play(workload, steps, MAX_ANSWERS_PER_BOX * N)[1]
    except LimitError:
        return None


def check(workload: Workload, steps: list[Step]) -> None:
    player = workload.player(create("auto"))
    for step in steps:
        player.update(step.frame)
        answer = workload.ask(player, step)
    right = workload.reference(steps[-1], steps[-2].frame)
    if difference := workload.compare(answer, Expected(right, lambda: steps[-1])):
        raise SystemExit(f"auto is wrong in {workload.name}: {difference}")


@cache
def uniform_steps(name: str, dims: int, n: int, answers: float) -> list[Step]:
    """A uniform scene, with its density adjusted to give about this many answers per frame.

    Rays and nearest neighbours have a fixed number of answers, so their density is left alone.
    """
    workload, coverage = WORKLOADS[name], 0.06
    for _ in range(1 if name in ("raycast", "nearest") else 3):
        sets = (f"dims={dims}", f"world.coverage={coverage}")
        scene = open_scene("uniform", Options(n, FRAMES, sets=sets))
        steps = steps_of(workload, scene, list(scene.frames()), "near")
        found = in_new_process(partial(play, workload, steps[:2]))[1][1]
        coverage = min(coverage * (answers + 100) / (found + 100), 50)
    return steps


def rounded(count: float) -> float:
    """Round to within a tenth, so that a few cached uniform scenes serve all trials."""
    return 1.2 ** round(np.log(max(count, 100)) / np.log(1.2))


def measure(trial: Trial, names: list[str], repeats: int, checks: bool = False) -> Trial:
    scene = open_scene(trial.source, Options(N, FRAMES, sets=trial.sets))
    frames = [twisted(frame, number, trial.twist) for number, frame in enumerate(scene.frames())]
    boxes = np.array([len(frame) for frame in frames])
    if boxes.min() == 0 or boxes[1:].mean() < N / 4:
        return trial
    for name in names:
        workload = WORKLOADS[name]
        steps = steps_of(workload, scene, frames, trial.placement)
        answers = in_new_process(partial(answers_of, workload, steps))
        if answers is None:
            if name == "pairs":
                break
            continue
        target_answers = 0 if name in ("raycast", "nearest") else rounded(answers[1:].mean())
        baseline = uniform_steps(name, scene.dims, int(round(boxes[1:].mean(), -3)), target_answers)
        turns = [
            [in_new_process(partial(play, workload, each))[0] for each in (steps, baseline)]
            for _ in range(repeats)
        ]
        trial.ratio_to_uniform[name] = statistics.median(
            a[1:].sum() / b[1:].sum() for a, b in turns
        )
        trial.spike_ratio[name] = worst_spike(np.min(turns, axis=0)[0], boxes + answers)
        if checks:
            in_new_process(partial(check, workload, steps[:2]))
    return trial


def worst_spike(seconds: np.ndarray, work: np.ndarray) -> float:
    """The largest ratio of a frame's time to that of the slower frame beside it.

    A frame with more work than its neighbour is allowed proportionally more time.
    """
    ratios = []
    for frame in range(2, len(seconds) - 1):
        allowed = max(seconds[k] * max(work[frame] / work[k], 1) for k in (frame - 1, frame + 1))
        ratios.append(seconds[frame] / allowed)
    return max(ratios)


def built_in_trials() -> list[Trial]:
    trials = [Trial(name) for name in builtin_names()]
    for name in ("uniform", "clustered", "uniform-3d"):
        trials += [Trial(name, twist) for twist in SCENE_CHOICES["twist"] if twist != "none"]
        trials += [Trial(name, "islands", "anywhere"), Trial(name, "none", "outside")]
    return trials


def search(seed: int) -> list[Trial]:
    rng, trials = random.Random(seed), []
    FOLDER.mkdir(parents=True, exist_ok=True)
    while len(trials) < RANDOM_TRIALS + MUTATED_TRIALS:
        if len(trials) < RANDOM_TRIALS:
            settings, names = random_settings(rng), list(WORKLOADS)
        else:
            name = rng.choice(list(WORKLOADS))
            settings, names = mutated(rng.choice(ranked(trials, name)[-3:]).settings, rng), [name]
        scenario = {key: value for key, value in settings.items() if key not in ("twist", "asked")}
        path = FOLDER / f"{seed}-{len(trials)}.yaml"
        path.write_text(json.dumps(scenario | {"n": N, "frames": FRAMES}))
        trial = measure(Trial(str(path), settings["twist"], settings["asked"], settings), names, 1)
        if trial.ratio_to_uniform:
            trials.append(trial)
    return trials


def ranked(trials: list[Trial], name: str) -> list[Trial]:
    timed = [trial for trial in trials if name in trial.ratio_to_uniform]
    return sorted(timed, key=lambda trial: trial.ratio_to_uniform[name])


def summary(trials: list[Trial], name: str) -> list[str]:
    """The table cells of a workload. The worst trials may be noise, so they are timed again.

    Their answers are checked too.
    """
    for trial in ranked(trials, name)[-4:]:
        measure(trial, [name], 5, checks=True)
    order = ranked(trials, name)
    for trial in order[-4:]:
        print(f"{name}: {trial.ratio_to_uniform[name]:.1f}× on {trial}", flush=True)
    ratios = [trial.ratio_to_uniform[name] for trial in order]
    past = f"{sum(ratio > 4 for ratio in ratios)} of {len(ratios)}"
    return [f"{statistics.median(ratios):.1f}×", f"{ratios[-1]:.1f}×", past]


def corridors() -> None:
    rows = []
    for name, size in CORRIDOR_SIZES.items():
        sets = ("dims=3", "world.thickness=32", "world.coverage=0.1", f"groups.0.size={size}")
        trial = measure(Trial("corridor", sets=sets), ["raycast"], 7, checks=True)
        rows.append([name, f"{trial.ratio_to_uniform['raycast']:.1f}×"])
    headings = ["objects in a 3D corridor", "time of long rays, over the uniform scene's"]
    publish("docs/measurements/performance.md", "corridors", headings, rows)


def main(seed: int = 1) -> None:
    corridors()
    built_in = [measure(trial, list(WORKLOADS), 2) for trial in built_in_trials()]
    searched, rows = search(seed), []
    for name in WORKLOADS:
        cells = summary(built_in, name) + summary(searched, name)
        spike = max(trial.spike_ratio.get(name, 0) for trial in built_in)
        rows.append([f"`{name}`", *cells, f"{spike:.1f}×"])
    headings = [
        f"{kind}: {what}"
        for kind in ("built in", "searched")
        for what in ("median", "worst", "scenes above 4×")
    ]
    publish(
        "docs/measurements/performance.md",
        "cliffs",
        ["workload", *headings, "built in: worst one-frame spike"],
        rows,
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
