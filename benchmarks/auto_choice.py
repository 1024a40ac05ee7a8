"""How near `auto` comes to the best built-in: on every built-in scene, with each order of rows."""

import statistics
import time

from common import publish

from cbench.core import Frame
from cbench.scenarios.scene import Options
from cbench.scenarios.source import builtin_names, open_scene
from cbench.strategies import create

N, FRAMES = 10_000, 14
ORDERS = ("stable", "append", "swap-with-last", "shuffled")
RIVALS = (
    "strips",
    "sleeping",
    "grid",
    "sweep",
    "layers",
    "quadtree-dynamic",
    "bvh-packed",
    "bvh-dynamic",
    "grid-multi",
    "hash",
    "quadtree",
)


def seconds(spec: str, frames: list[Frame], limit: float) -> float:
    """Without the first frame. It gives up once it is past the limit."""
    strategy, spent = create(spec), 0.0
    for number, frame in enumerate(frames):
        started = time.perf_counter()
        strategy.update(frame)
        strategy.pairs()
        spent += (time.perf_counter() - started) * (number > 0)
        if spent > limit:
            break
    return spent


def behind_the_best(frames: list[Frame]) -> tuple[float, str]:
    limit = 2 * min(seconds("auto", frames, 99) for _ in range(2))
    best = sorted(RIVALS, key=lambda spec: seconds(spec, frames, limit))[:2]
    rounds = [[seconds(spec, frames, 99) for spec in ("auto", *best)] for _ in range(5)]
    return max(
        (statistics.median(r[0] / r[k] for r in rounds), spec) for k, spec in enumerate(best, 1)
    )


def main() -> None:
    rows = []
    for scene in builtin_names():
        cells = []
        for order in ORDERS:
            options = Options(n=N, frames=FRAMES, sets=(f"rows={order}",))
            ratio, best = behind_the_best(list(open_scene(scene, options).frames()))
            cells.append(f"{ratio:.2f}× `{best}`" if ratio > 1.15 else f"{ratio:.2f}×")
        rows.append([scene, *cells])
    publish("docs/performance.md", "auto", ["scene", *ORDERS], rows)


if __name__ == "__main__":
    main()
