"""Limitations of real libraries, which do not count as faults once they are declared."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..core import Capabilities, InputError
from ..core.errors import quote, suggest
from ..strategies.foreign.declarations import as_word, how_to_declare_all, read_words
from .cases.case import Failure


class Limit(NamedTuple):
    value: bool  # The capability has this value when the limit is declared.
    in_a_game: str


# The limits are tried in this order, from the one that excuses least to the one that excuses most.
LIMITS = {
    "touching": Limit(
        False,
        "boxes that only touch count as apart, so a player who stands on a tile does not meet it",
    ),
    "positive": Limit(
        True, "every box and probe needs a width and a height, so give points and lines some"
    ),
    "rounding": Limit(
        True, "what is grazed to within rounding may be reported or not, so rely on no exact edge"
    ),
    "candidates": Limit(
        True, "it reports boxes that are only near, so test each pair yourself, and drop repeats"
    ),
}


def read_limits(texts: Sequence[str]) -> dict[str, Any]:
    """Parses the values of `--declare`."""
    words = " ".join(texts).lower().replace(",", " ").split()
    known = [as_word(name, limit.value) for name, limit in LIMITS.items()]
    for word in words:
        if word not in known:
            raise InputError(f"--declare: {quote(word)} is unknown. {suggest(word, known)}")
    return read_words(words)


def as_flag(declared: Mapping[str, Any]) -> list[str]:
    words = ",".join(itertools.starmap(as_word, declared.items()))
    return ["--declare", words] if words else []


def possible_excuses(capabilities: Capabilities, failure: Failure) -> dict[str, Any]:
    """Returns the limits that the strategy has not declared and that could explain the failure."""
    names = [name for name, limit in LIMITS.items() if getattr(capabilities, name) != limit.value]
    is_irrelevant = {"positive": capabilities.points, "candidates": failure.kind != "extra"}
    return {name: LIMITS[name].value for name in names if not is_irrelevant.get(name)}


def subsets(declared: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields every non-empty subset of the limits, smallest first."""
    for count in range(1, len(declared) + 1):
        yield from map(dict, itertools.combinations(declared.items(), count))


def explain_limits(spec: str, declared: Mapping[str, Any]) -> list[str]:
    """Returns notes on what each limit means for a game, and on how to declare the limits."""
    lines = [f"`{as_word(k, v)}` means that {LIMITS[k].in_a_game}." for k, v in declared.items()]
    flag, remedy = " ".join(as_flag(declared)), how_to_declare_all(spec, declared)
    return [*lines, f"If that suits your game, add {flag} to this command, or {remedy}."]
