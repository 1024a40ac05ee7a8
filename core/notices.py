"""The one type for all that cbench says beside a result."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

# An error is a strategy that failed. A doubt is a reason not to believe a time, or to rank it.
Level = Literal["error", "doubt", "warning", "note"]


class Notice(NamedTuple):
    level: Level
    text: str


def texts_of(notices: Iterable[Notice], level: Level) -> list[str]:
    return [notice.text for notice in notices if notice.level == level]
