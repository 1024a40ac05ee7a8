"""Writing the scene that `cbench check` found: a CSV that replays it, and its picture."""

from pathlib import Path

from ..store.counterexample import Counterexample, plain
from ..store.folder import write_atomically
from .flat import to_csv


def write_counterexample(example: Counterexample, folder: Path, message: str) -> None:
    from ..figures.counterexample import counterexample_figure  # Matplotlib is slow to load.
    from ..figures.style import drawing, render

    world = list(map(plain, example.world or ()))
    headings = example.headings() + [f"world_{side}" for side in example.sides if world]
    table, picture = folder / "counterexample.csv", folder / "counterexample.png"
    write_atomically(table, to_csv(headings, (row + world for row in example.records())))
    with drawing():
        write_atomically(picture, render(counterexample_figure(example, message), "png"))
    example.csv, example.png = str(table), str(picture)
