"""A game's loop of update() and pairs(), which uses nothing of the harness. witness.py runs it.

Run as a program, it is a pyperf benchmark that takes a spec, two scenes and pyperf's flags.
"""

import pickle
import time
from pathlib import Path

from cbench.strategies import create


def seconds_per_frame(spec: str, scene: str, other_scene: str) -> float:
    """Time one pass over pickled frames, without the first, after a warm-up on another scene."""
    warm_up_frames, frames = (
        pickle.loads(Path(name).read_bytes()) for name in (other_scene, scene)
    )
    strategy = create(spec)
    for frame in warm_up_frames:
        strategy.update(frame)
        strategy.pairs()
    strategy, (first, *rest) = create(spec), frames
    strategy.update(first)
    strategy.pairs()
    started = time.perf_counter()
    for frame in rest:
        strategy.update(frame)
        strategy.pairs()
    return (time.perf_counter() - started) / len(rest)


if __name__ == "__main__":
    import pyperf

    runner = pyperf.Runner(
        add_cmdline_args=lambda command, arguments: command.extend(arguments.words)
    )
    runner.argparser.add_argument("words", nargs=3)
    words = runner.parse_args().words
    runner.bench_time_func("frame", lambda loops: seconds_per_frame(*words))
