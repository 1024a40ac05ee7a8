"""A game's loop of update() and pairs(), which uses nothing of the harness. witness.py runs it.

As a program it is a benchmark of pyperf's, which takes a spec, two scenes and pyperf's flags.
"""

import pickle
import time
from pathlib import Path

from cbench.strategies import create


def seconds_per_frame(spec: str, scene: str, other_scene: str) -> float:
    """Of one pass over a pickled list of frames, without the first, after a warm-up on others."""
    others, frames = (pickle.loads(Path(name).read_bytes()) for name in (other_scene, scene))
    strategy = create(spec)
    for frame in others:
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

    runner = pyperf.Runner(add_cmdline_args=lambda command, given: command.extend(given.words))
    runner.argparser.add_argument("words", nargs=3)
    words = runner.parse_args().words
    runner.bench_time_func("frame", lambda loops: seconds_per_frame(*words))
