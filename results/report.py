"""report.html: one file that needs no network."""

import base64
import math
import shlex
from html import escape
from itertools import pairwise
from pathlib import Path

from ..core.text import printable
from .outcome import Outcome
from .records import Glimpse
from .summary import largest_races
from .tables import Cell, Table, figure
from .verdict import verdict_of
from .views import label, machine_lines, remarks, tables_of

_ASSETS = Path(__file__).parent / "assets"
_PLOTS = {
    "time": "How time grows with n",
    "tests": "How box tests grow with n",
    "landscape": "The settings",
    "ranking": "The ranking",
    "frames": "Frame by frame",
}
_LAYER_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_HEAT_SPAN = 16  # times the best, at which a cell is darkest


def _text(value: str) -> str:
    return escape(printable(value))


def _tag(name: str, inner: str, attributes: str = "") -> str:
    return f"<{name}{' ' * bool(attributes)}{attributes}>{inner}</{name}>\n"


def _list(lines: list[str]) -> str:
    return _tag("ul", "".join(_tag("li", _text(line)) for line in lines)) if lines else ""


def _table(table: Table, shades: list[list[float | None]] | None = None) -> str:
    def cell(line: int, column: int, item: Cell) -> str:
        attributes = f'class="{item.tone}{" name" * (column < table.labels)}"'
        if item.value is not None:
            attributes += f' data-value="{item.value}"'
        if shades and (shade := shades[line][column]) is not None:
            light = 96 - 62 * shade
            ink = "#fff" if light < 52 else "#000"
            attributes += f' style="background:hsl(208 65% {light:.0f}%);color:{ink}"'
        return _tag("td", _text(item.text), attributes)

    head = "".join(
        _tag(
            "th",
            _tag("button", _text(heading)),
            'scope="col"' + ' class="name"' * (k < table.labels),
        )
        for k, heading in enumerate(table.headings)
    )
    body = "".join(
        _tag("tr", "".join(cell(line, column, item) for column, item in enumerate(row)))
        for line, row in enumerate(table.rows)
    )
    grid = _tag("table", (_tag("thead", _tag("tr", head)) if head else "") + _tag("tbody", body))
    notes = "".join(_tag("p", _text(note), 'class="faint"') for note in table.notes)
    return _tag("h3", _text(table.title)) + _tag("div", grid, 'class="wide"') + notes


def _heat_map(outcome: Outcome) -> str:
    largest = largest_races(outcome.rows)
    if not largest or len(largest[0]) < 2:
        return ""
    cells, shades = [], []
    for line in zip(*largest, strict=True):
        behind = [row.ratio_to_best if row.ranked else None for row in line]
        texts = [
            ("not ranked" if row.status == "ok" else row.status)
            if ratio is None
            else f"{figure(ratio, 2)}×"
            for row, ratio in zip(line, behind, strict=True)
        ]
        cells.append([Cell(label(line[0])), *map(Cell, texts, [""] * len(line), behind)])
        shades.append([None, *(r and min(math.log(max(r, 1), _HEAT_SPAN), 1) for r in behind)])
    headings = ["strategy", *(f"{race[0].scenario}, n = {race[0].n:,}" for race in largest)]
    table = Table("Time over that of the fastest. Darker is slower", headings, cells)
    return _tag("h2", "Strategy by scene") + _table(table, shades)


def _scene(name: str, glimpse: Glimpse) -> str:
    width, height = glimpse.size
    least = max(width, height) / 400  # so that a speck still shows
    paths = []
    for layer in sorted(set(glimpse.layers)):
        boxes = [
            box for box, own in zip(glimpse.boxes, glimpse.layers, strict=True) if own == layer
        ]
        steps = "".join(
            f"M{x:g} {y:g}h{max(w, least):g}v{max(h, least):g}h-{max(w, least):g}z"
            for x, y, w, h in boxes
        )
        colour = _LAYER_COLOURS[layer % len(_LAYER_COLOURS)]
        paths.append(f'<path d="{steps}" fill="{colour}" stroke="{colour}"/>')
    view = f'viewBox="0 0 {width:g} {height:g}" role="img" aria-label="{_text(name)}"'
    shown = f", of which {len(glimpse.boxes):,} are drawn" * (len(glimpse.boxes) < glimpse.n)
    caption = f"{name}: frame {glimpse.frame}, {glimpse.n:,} objects{shown}{glimpse.remark}"
    return _tag("figure", _tag("svg", "".join(paths), view) + _tag("figcaption", _text(caption)))


def _picture(path: Path, title: str, panels: int) -> str:
    data = base64.b64encode(path.read_bytes()).decode()
    image = f'<img alt="{title}" src="data:image/svg+xml;base64,{data}">'
    return _tag("h2", title) + _tag("div", image, f'class="wide plot{" panels" * (panels > 1)}"')


def _without_out(words: list[str]) -> list[str]:
    """That folder is taken now, so the command would be refused."""
    return [
        word
        for before, word in pairwise(["", *words])
        if "--out" not in (before, word.partition("=")[0])
    ]


def report(outcome: Outcome, pictures: list[Path]) -> str:
    run, drawn = outcome.run, {path.stem: path for path in pictures if path.suffix == ".svg"}

    def plots(*names: str) -> str:
        panels = len({row.scenario for row in outcome.rows})
        return "".join(
            _picture(drawn[name], _PLOTS[name], panels) for name in names if name in drawn
        )

    verdict = "".join(_tag("h2", _text(head)) + _list(lines) for head, lines in verdict_of(outcome))
    notes = [text for _, text in remarks(outcome.rows)] + outcome.strategy_warnings
    scenes = "".join(_scene(name, glimpse) for name, glimpse in run.glimpses.items())
    command = shlex.join(_without_out(run.settings.command_line))
    body = [
        _tag("h1", "cbench report"),
        _tag("section", verdict, 'id="verdict"'),
        _tag("div", _list(outcome.cautions), 'class="caution"') * bool(outcome.cautions),
        plots("time", "tests", "landscape"),
        _heat_map(outcome),
        plots("ranking", "frames"),
        _tag("h2", "Tables") + _tag("p", "Click a heading to sort by it.", 'class="faint"'),
        *map(_table, tables_of(outcome)),
        (_tag("h2", "Notes") + _list(notes)) * bool(notes),
        (_tag("h2", "The scenes") + _tag("div", scenes, 'class="scenes"')) * bool(scenes),
        _tag("h2", "The machine") + _list([*machine_lines(run), f"Started {run.started[:19]} UTC"]),
        (_tag("h2", "To reproduce it") + _tag("pre", _text(command))) * bool(command),
    ]
    style, script = ((_ASSETS / f"report.{kind}").read_text("utf-8") for kind in ("css", "js"))
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        '<link rel="icon" href="data:,">' + _tag("title", "cbench report") + _tag("style", style)
    )
    page = _tag("head", head) + _tag("body", _tag("main", "".join(body)) + _tag("script", script))
    return "<!doctype html>\n" + _tag("html", page, 'lang="en"')
