"""report.html: one file that needs no network. Its markup is in `templates/`."""

import base64
import math
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ...core.shell import command_line
from ...core.text import printable
from ..analysis.outcome import Outcome
from ..analysis.summary import Row, largest_races
from ..store.records import Thumbnail
from ..tables.run import tables_of
from ..tables.table import Cell, TextTable
from ..text.captions import label, machine_lines
from ..text.conclusion import explanations
from ..text.notices import notices_of
from ..text.numbers import figure
from ..text.sweep import axis_name
from ..text.verdict import headline_of, verdict_of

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


def report(outcome: Outcome, pictures: list[Path], narrow: bytes = b"") -> str:
    """`narrow` is the first of the pictures again, as an SVG for a phone."""
    run = outcome.run
    svgs = [path for path in pictures if path.suffix == ".svg"]
    headline, verdict = headline_of(outcome), verdict_of(outcome)
    if run.recommendation:  # Its reasons and its code go below the plot.
        headline = headline[: 2 if run.settings.test_cost_ns else 1]
    is_by_size = outcome.scaling and not outcome.sweeps
    details = [each for each in verdict if each not in headline and len(outcome.rows) > 1]
    return (
        templates()
        .get_template("report.html")
        .render(
            outcome=outcome,
            headline=headline,
            explanations=explanations(outcome) if is_by_size else [],
            details=details,
            code=[run.recommendation.python, *run.recommendation.libraries.values()]
            if run.recommendation
            else [],
            plots=[
                Plot(_plot_title(path.stem, outcome), _base64(path.read_bytes())) for path in svgs
            ],
            narrow=_base64(narrow),
            heat_map=None if outcome.sweeps or run.tuning else _heat_map(outcome),
            tables=tables_of(outcome),
            notices=notices_of(outcome),
            machine=[*machine_lines(run), f"Started {run.started[:19]} UTC"],
            command=command_line(_without_out(run.settings.command_line)),
        )
    )


class Plot(NamedTuple):
    title: str
    svg: str


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _plot_title(stem: str, outcome: Outcome) -> str:
    key = axis_name(outcome.sweeps[0].axes[0]) if outcome.sweeps else "number of objects"
    titles = {
        "time": f"Time, by {key}",
        "tests": f"Box tests, by {key}",
        "winners": "Which strategy wins where",
        "landscape": "The settings",
        "ranking": "The ranking",
        "frames": "Frame by frame",
    }
    return titles[stem]


def _heat_map(outcome: Outcome) -> TextTable | None:
    def cell(row: Row) -> Cell:
        if row.ranked and row.ratio_to_best is not None:
            return Cell(f"{figure(row.ratio_to_best, 2)}×", "", row.ratio_to_best)
        return Cell("not ranked" if row.status == "ok" else row.status)

    largest = largest_races(outcome.rows)
    if not largest or len(largest[0]) < 2:
        return None
    cells = [[Cell(label(line[0])), *map(cell, line)] for line in zip(*largest, strict=True)]
    headings = ["strategy", *(f"{race[0].scene}, n = {race[0].n:,}" for race in largest)]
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
