"""report.html: one file that needs no network. Its markup is in `templates/`."""

import base64
import math
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...core.shell import command_line
from ...core.text import printable
from ..analysis.outcome import Outcome
from ..analysis.summary import Row, largest_races
from ..store.records import Thumbnail
from ..tables.run import tables_of
from ..tables.table import Cell, TextTable
from ..text.captions import label, machine_lines
from ..text.notices import notices_of
from ..text.numbers import figure
from ..text.verdict import verdict_of

_DARKEST_RATIO = 16  # A cell is darkest when its time is this many times the best.


def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"outlines": _outlines, "lightness": _lightness}
    return environment


def report(outcome: Outcome, pictures: list[Path]) -> str:
    run = outcome.run
    svgs = [path for path in pictures if path.suffix == ".svg"]
    return (
        templates()
        .get_template("report.html")
        .render(
            outcome=outcome,
            verdict=verdict_of(outcome),
            plots={path.stem: base64.b64encode(path.read_bytes()).decode() for path in svgs},
            has_panels=len({row.scenario for row in outcome.rows}) > 1,
            heat_map=_heat_map(outcome),
            tables=tables_of(outcome),
            notices=notices_of(outcome),
            machine=[*machine_lines(run), f"Started {run.started[:19]} UTC"],
            command=command_line(_without_out(run.settings.command_line)),
        )
    )


def _heat_map(outcome: Outcome) -> TextTable | None:
    def cell(row: Row) -> Cell:
        if row.ranked and row.ratio_to_best is not None:
            return Cell(f"{figure(row.ratio_to_best, 2)}×", "", row.ratio_to_best)
        return Cell("not ranked" if row.status == "ok" else row.status)

    largest = largest_races(outcome.rows)
    if not largest or len(largest[0]) < 2:
        return None
    cells = [[Cell(label(line[0])), *map(cell, line)] for line in zip(*largest, strict=True)]
    headings = ["strategy", *(f"{race[0].scenario}, n = {race[0].n:,}" for race in largest)]
    return TextTable("Time relative to the fastest. Darker is slower", headings, cells)


def _lightness(ratio: float) -> int:
    """The lightness of a cell of the heat map, in percent."""
    return round(96 - 62 * min(math.log(max(ratio, 1), _DARKEST_RATIO), 1))


def _outlines(scene: Thumbnail) -> list[tuple[int, str]]:
    """For each layer, the SVG path of its boxes or circles."""
    # A minimum size keeps tiny boxes visible.
    min_size, paths = max(scene.size) / 400, defaultdict(str)
    for (x, y, w, h), layer in zip(scene.boxes, scene.layers, strict=True):
        w, h = max(w, min_size), max(h, min_size)
        if scene.circles:
            half = f"a{w / 2:g} {h / 2:g} 0 0 1"
            paths[layer] += f"M{x:g} {y + h / 2:g}{half} {w:g} 0{half} -{w:g} 0z"
        else:
            paths[layer] += f"M{x:g} {y:g}h{w:g}v{h:g}h-{w:g}z"
    return sorted(paths.items())


def _without_out(words: list[str]) -> list[str]:
    """Drop --out from a command line. Its folder now exists, so a rerun would be refused."""
    return [
        word
        for before, word in pairwise(["", *words])
        if "--out" not in (before, word.partition("=")[0])
    ]
