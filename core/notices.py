"""The errors, warnings and notes that accompany a result."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

# An error reports a strategy that failed. A doubt is a reason not to trust or rank a timing.
Level = Literal["error", "doubt", "warning", "note"]


class Notice(NamedTuple):
    level: Level
    text: str


def texts_of(notices: Iterable[Notice], level: Level) -> list[str]:
    return [notice.text for notice in notices if notice.level == level]
