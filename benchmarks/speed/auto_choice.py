"""How near `auto` comes to the best built-in: on every built-in scene, with two orders of rows."""

from cbench.results.analysis.summary import in_order
from cbench.scenarios.source import builtin_names

from ..common import Track, publish, times

N, FRAMES = 10_000, 20
ORDERS = ("stable", "shuffled")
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


def ratio_to_best_rival(track: Track, scene: str, order: str) -> tuple[float, str]:
    sets = [f"rows={order}"]
    outcome = track.race(["auto", *RIVALS], [scene], [N], FRAMES, sets=sets, repeats=3, timeout=1)
    auto, *rivals = outcome.rows
    best = in_order(rivals)[0]
    return times(auto, best).value, best.strategy


def main() -> None:
    rows = []
    with Track() as track:
        for scene in builtin_names():
            found = [ratio_to_best_rival(track, scene, order) for order in ORDERS]
            cells = [f"{x:.2f}× `{best}`" if x > 1.15 else f"{x:.2f}×" for x, best in found]
            rows.append([scene, *cells])
    publish(
        "docs/measurements/performance.md",
        "auto",
        ["scene", *(f"{order} rows" for order in ORDERS)],
        rows,
    )


if __name__ == "__main__":
    main()
