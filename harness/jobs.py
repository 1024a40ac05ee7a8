"""What a worker process can be asked to do. Arguments and results are plain JSON values."""

import gc
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..core.frame import Array
from ..strategies.foreign.files import source_files
from ..strategies.registry import factory
from . import reference, replay
from .frozen import Frozen, Step
from .verify import find_mismatch, to_keys

Tell = Callable[..., None]  # sends its keyword arguments to the parent
_BEAT_SECONDS = 0.25
_COMPILE_SECONDS = 120


def _beat(tell: Tell) -> Callable[[int], None]:
    """Tells the parent which frame is being played: seldom, so as not to wake it often."""
    last = 0.0

    def beat(frame: int) -> None:
        nonlocal last
        if time.monotonic() - last > _BEAT_SECONDS:
            last = time.monotonic()
            tell(frame=frame)

    return beat


def _answer(step: Step) -> Array:
    if step.probes is None:
        return reference.true_pairs(step.frame)
    return reference.true_hits(step.frame, step.probes, step.probe_layers)


def describe(tell: Tell, spec: str) -> dict[str, Any]:
    """Load a strategy, which checks its spec, and say what it is."""
    with closing(factory(spec)()) as strategy:
        return {
            "capabilities": asdict(strategy.capabilities),
            "parameters": [
                asdict(parameter) | {"type": parameter.type.__name__}
                for parameter in strategy.parameters
            ],
            "files": source_files(spec),
        }


def load_reference(tell: Tell, folder: str) -> None:
    _answer(Frozen(Path(folder, "sample")).step(0))
    gc.freeze()


def solve(tell: Tell, folder: str) -> list[int]:
    """Store the right answers beside the frames. Returns the number of pairs in each."""
    beat, frames = _beat(tell), iter(range(1 << 62))

    def answer(step: Step) -> Array:
        beat(next(frames))
        return _answer(step)

    Frozen(Path(folder, "tiny")).write_answers(_answer)
    return Frozen(Path(folder)).write_answers(answer)


def warm_up(tell: Tell, spec: str, folder: str) -> None:
    replay.load_kernels(factory(spec), Path(folder))
    gc.freeze()  # so that no collection in a timed frame has to walk Numba's own objects


def sample(tell: Tell, spec: str, folder: str, timeout: float) -> dict[str, Any]:
    make, beat, compiling = factory(spec), _beat(tell), True

    def on_compile() -> None:
        """Compiling is no hang, and counts against no budget."""
        nonlocal compiling
        compiling = True
        tell(patience=_COMPILE_SECONDS)

    def on_frame(frame: int) -> None:
        nonlocal compiling
        if compiling:
            compiling = False
            tell(patience=timeout + 1)
        beat(frame)

    with replay.watching_compiles(on_compile):
        replay.warm_up(make, Path(folder), beat)
    scene = Frozen(Path(folder))
    gc.freeze()
    tell(baseline=True)
    return replay.replay(make, scene, timeout, on_frame, on_compile=on_compile)


def find_pairs(tell: Tell, spec: str, folder: str) -> dict[str, Any] | None:
    """Store a strategy's pairs beside the reference's. Returns the first difference."""
    scene, pristine, beat = Frozen(Path(folder)), Frozen(Path(folder)), _beat(tell)
    truths = enumerate(zip(pristine.steps(), scene.answers(scene.answer_buffer()), strict=True))
    wrong: list[dict[str, Any]] = []
    with closing(factory(spec)()) as strategy:

        def answer(step: Step) -> Array:
            index, (original, expected) = next(truths)
            beat(index)
            found = replay.play(strategy, step, time.perf_counter_ns)[0]
            boxes, touching = original.frame.boxes, strategy.capabilities.touching
            if not wrong and (mismatch := find_mismatch(found, expected, boxes, None, touching)):
                wrong.append({"frame": index, "mismatch": asdict(mismatch)})
            return to_keys(found)

        scene.write_answers(answer, "found")
    return wrong[0] if wrong else None
