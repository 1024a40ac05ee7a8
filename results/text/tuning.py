"""The answer of `cbench tune`."""

from ..analysis.summary import Row, ratio
from ..store.advice import Tuning
from ..store.records import Settings
from . import Section
from .numbers import describe_ratio
from .standing import more_rounds_advice, time_of


def tuning_sections(tuning: Tuning, rows: dict[str, Row], settings: Settings) -> list[Section]:
    best, default = rows[tuning.best], rows[tuning.strategy]
    lines = [f"{time_of(best)}."]
    if best is default:
        lines.append("No setting that was tried beat the default.")
    elif default.ranked and (against := ratio(best, default)):
        lines.append(f"Against the default, {tuning.strategy}: {describe_ratio(against)}.")
        if against.conclusion == "undecided":
            lines.append(more_rounds_advice([against], settings))
    lines.append(f"{len(tuning.points)} settings were tried. It was {tuning.held_out}.")
    sections: list[Section] = [(f"Best: {tuning.best}", lines)]
    if tuning.failures:
        sections.append(("Wrong or crashed", tuning.failures))
    return sections
