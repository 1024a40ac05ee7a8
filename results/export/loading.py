"""Stored results as pandas tables."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class Results:
    """A stored run, as pandas tables.

    summary  a row for each strategy, scenario and n
    samples  a row for each replay
    frames   a row for each frame of each replay
    scaling  a row for each strategy and scenario that was run at several n
    info     a dict of the settings, machines, scenes and warnings
    """

    summary: "DataFrame"
    samples: "DataFrame"
    frames: "DataFrame"
    scaling: "DataFrame"
    info: dict[str, Any]


def load(folder: str | PathLike[str]) -> Results:
    """Open a run's folder, finished or not."""
    from pandas import DataFrame

    from ..analysis.outcome import Outcome
    from . import flat

    outcome = Outcome(Path(folder))
    return Results(
        summary=DataFrame(flat.flat_rows(outcome.rows)),
        samples=DataFrame(
            flat.flat_samples(outcome.run),
            columns=flat.columns_of(outcome.run, flat.SAMPLE_COLUMNS),
        ),
        frames=DataFrame(
            flat.flat_frames(outcome.run), columns=flat.columns_of(outcome.run, flat.FRAME_COLUMNS)
        ),
        scaling=DataFrame(flat.flat_scalings(outcome.scaling)),
        info={k: v for k, v in outcome.export().items() if k not in ("rows", "scaling")},
    )
