"""Writing every table and plot of a run into its folder."""

import json
from itertools import islice
from pathlib import Path

from ..analysis.outcome import Outcome
from ..figures.plots import plots_of
from ..figures.style import drawing, render, save
from ..store.folder import write_atomically
from ..tables.run import tables_of
from ..text.captions import machine_lines
from ..text.notices import notices_of
from . import flat
from .markdown import bullet, escape, to_markdown
from .report import report


def publish(outcome: Outcome) -> list[Path]:
    """Write all the files, and return the paths of the pictures."""
    folder = outcome.folder
    write_atomically(folder / "results.json", json.dumps(outcome.export(), indent=1) + "\n")
    write_atomically(folder / "summary.csv", flat.records_to_csv(flat.flat_rows(outcome.rows)))
    frames = flat.to_csv(
        flat.columns_of(outcome.run, flat.FRAME_COLUMNS), flat.flat_frames(outcome.run)
    )
    write_atomically(folder / "frames.csv", frames)
    write_atomically(folder / "summary.md", _summary(outcome))
    with drawing():
        pictures = [
            path for name, figure in plots_of(outcome) for path in save(figure, folder / name)
        ]
        # The report shows a phone its main plot in one column.
        narrow = [render(figure, "svg") for _, figure in islice(plots_of(outcome, True), 1)]
    write_atomically(folder / "report.html", report(outcome, pictures, *narrow))
    return pictures


def _summary(outcome: Outcome) -> str:
    notes = [notice.text for notice in notices_of(outcome)]
    parts = [to_markdown(table) for table in tables_of(outcome)]
    if title := outcome.run.settings.title:
        parts.insert(0, f"## {escape(title)}\n")
    if notes:
        parts.append("\n".join(map(bullet, notes)) + "\n")
    parts += [f"Measured on {escape(line)}.\n" for line in machine_lines(outcome.run)]
    return "\n".join(parts)
