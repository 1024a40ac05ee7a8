"""The answer of `cbench tune`."""

from ..analysis.summary import Row, ratio
from ..store.advice import Tuning
from ..store.records import Settings
from . import Section
from .numbers import describe_ratio
from .standing import more_rounds_advice, time_of


def tuning_sections(tuning: Tuning, rows: dict[str, Row], settings: Settings) -> list[Section]:
    best, default = rows[tuning.best], rows[tuning.strategy]
    against = ratio(best, default) if best is not default and default.ranked else None
    tried = f"{len(tuning.points)} settings were tried."
    if against and against.conclusion == "undecided":
        heading = f"This run cannot tell whether any setting beats the default, {tuning.strategy}"
        lines = [
            f"The default takes {time_of(default)}.",
            f"{tried} The likeliest to beat it is {tuning.best}, which takes {time_of(best)}.",
            more_rounds_advice([against], settings),
        ]
    elif best is default or (against and against.conclusion != "faster"):
        heading = f"Keep the default: {tuning.strategy}"
        lines = [f"{time_of(default)}.", f"{tried} None of them is surely faster."]
    else:
        heading, lines = f"Best: {tuning.best}", [f"{time_of(best)}."]
        if against:
            lines.append(f"Against the default, {tuning.strategy}: {describe_ratio(against)}.")
        lines.append(f"{tried} It was {tuning.held_out}.")
    sections: list[Section] = [(heading, lines)]
    if tuning.failures:
        sections.append(("Wrong or crashed", tuning.failures))
    return sections
