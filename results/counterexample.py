"""What `cbench check` found, as JSON, as a CSV that replays it, and as a picture."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .flat import to_csv
from .folder import write_whole
from .tables import Cell, Table

_MOST_PANELS = 4
_MOST_LISTED = 40  # boxes, in the terminal and as labels


@dataclass
class Counterexample:
    kind: str  # missed, extra, repeated, invalid, crash or hang. It shows in the last frame
    frames: list[list[list[float]]]
    ids: list[list[int]]
    dims: int
    dtype: str
    rows: list[int] | None  # of the pair at fault. With `probes`, the first is a probe's row
    only_touching: bool
    traits: list[str]
    world: list[float] | None
    probes: list[list[float]] | None
    layers: list[list[int]] | None
    collide: list[list[int]] | None
    csv: str | None = None
    png: str | None = None
    replay: str | None = None

    @property
    def sides(self) -> list[str]:
        return [axis + end for end in ("min", "max") for axis in "xyz"[: self.dims]]

    def flags(self) -> list[str]:
        """What the CSV cannot say."""
        flags = ["--dtype", self.dtype] if self.dtype != "float64" else []
        if self.collide is not None:
            flags += ["--collide", ",".join(f"{a}:{b}" for a, b in self.collide) or "none"]
        return flags + ["--timeout", "3"] * (self.kind == "hang")

    def _records(self) -> list[list[Any]]:
        records = []
        for number, boxes in enumerate(self.frames):
            for row, box in enumerate(boxes):
                layer = [] if self.layers is None else [self.layers[number][row]]
                records.append([number, self.ids[number][row], *layer, *map(_plain, box)])
            if not boxes:
                records.append([number, *[""] * (1 + (self.layers is not None) + 2 * self.dims)])
        return records

    def _headings(self) -> list[str]:
        return ["frame", "id", *["layer"] * (self.layers is not None), *self.sides]

    def table(self) -> Table:
        records = self._records()
        notes = [f"... and {len(records) - _MOST_LISTED:,} more"] * (len(records) > _MOST_LISTED)
        notes += [f"probe {k}: {list(map(_plain, p))}" for k, p in enumerate(self.probes or ())]
        notes += [f"world: {list(map(_plain, self.world))}"] if self.world else []
        cells = [[Cell(str(value)) for value in record] for record in records[:_MOST_LISTED]]
        return Table("The smallest scene found", self._headings(), cells, notes, labels=0)

    def write(self, folder: Path, message: str) -> None:
        from .style import drawing, render

        world = list(map(_plain, self.world or ()))
        headings = self._headings() + [f"world_{side}" for side in self.sides if world]
        self.csv, self.png = str(folder / "counterexample.csv"), str(folder / "counterexample.png")
        write_whole(Path(self.csv), to_csv(headings, (row + world for row in self._records())))
        with drawing():
            write_whole(Path(self.png), render(self._picture(message), "png"))

    def _picture(self, message: str) -> Any:
        from ..core.text import one_line
        from .style import new_figure

        shown = range(len(self.frames))[-_MOST_PANELS:]
        figure = new_figure(max(4.5 * len(shown), 7), 5.2)
        panels = figure.subplots(1, len(shown), sharex=True, sharey=True, squeeze=False)[0]
        for axes, number in zip(panels, shown, strict=True):
            self._draw(axes, number)
            axes.set_title(f"frame {number}" + ", seen along z" * (self.dims == 3), loc="left")
            axes.set(xlabel="x", ylabel="y")
            axes.margins(0.12)
            axes.autoscale_view()
        width = int(figure.get_figwidth() * 11)
        figure.suptitle(textwrap.fill(one_line(message), width, max_lines=3), fontsize=11)
        return figure

    def _draw(self, axes: Any, number: int) -> None:
        from matplotlib.patches import Rectangle

        from .style import GUIDE

        dims, guilty = self.dims, set()
        if self.rows:
            guilty = {self.ids[-1][row] for row in self.rows[self.probes is not None :]}
        named: dict[tuple[float, ...], list[str]] = {}  # boxes that coincide share one label
        colours = {}
        for name, box in zip(self.ids[number], self.frames[number], strict=True):
            flat = (box[0], box[1], box[dims], box[dims + 1])
            named.setdefault(flat, []).append(str(name))
            if name in guilty or flat not in colours:
                colours[flat] = "#D55E00" if name in guilty or not guilty else "#0072B2"
        for box in self.probes or () if number == len(self.frames) - 1 else ():
            named.setdefault(flat := (box[0], box[1], box[dims], box[dims + 1]), []).append("probe")
            colours[flat] = "#009E73"
        for (x0, y0, x1, y1), names in named.items():
            colour = colours[x0, y0, x1, y1]
            look = {"facecolor": (colour, 0.2), "edgecolor": colour, "linewidth": 1.5}
            axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, **look))
            centre = x0 / 2 + x1 / 2, y0 / 2 + y1 / 2
            axes.plot(*centre, ".", color=colour)  # a point or a speck would not show otherwise
            if len(named) <= _MOST_LISTED:
                text = ", ".join(names) if len(names) < 6 else f"{len(names)} boxes"
                axes.annotate(text, centre, (5, 5), textcoords="offset points", color=colour)
        if self.world:
            x0, y0, x1, y1 = (self.world[side] for side in (0, 1, dims, dims + 1))
            axes.add_patch(Rectangle((x0, y0), x1 - x0, y1 - y0, fill=False, ec=GUIDE, ls="--"))


def _plain(value: float) -> float | int:
    return int(value) if value == int(value) and abs(value) < 1e15 else value


@dataclass
class Verdict:
    strategy: str
    ok: bool = True
    message: str = ""
    details: str = ""  # a traceback, or the last that it printed
    cases: int = 0
    frames: int = 0
    notes: list[str] = field(default_factory=list)
    counterexample: Counterexample | None = None
