"""Finds the count at which a fault begins, if it needs many objects or questions."""

from collections.abc import Callable

from ..cases.case import Case, Failure, PlayResult, first_rows, max_objects
from ..cases.large import ROUND_NUMBERS

LIKELY_COUNTS = sorted({m + more for m in ROUND_NUMBERS for more in (-1, 0, 1, 2, 3)})


def min_failing_count(failing: int, fails: Callable[[int], bool]) -> int:
    """Bisects for a count that fails, where one fewer does not."""
    passing = 0
    while failing - passing > 1:
        likely = [count for count in LIKELY_COUNTS if passing < count < failing]
        count = likely[len(likely) // 2] if likely else (passing + failing) // 2
        if fails(count):
            failing = count
        else:
            passing = count
    return failing


def shortest_failing_prefix(
    case: Case, failure: Failure, play: Callable[[Case], PlayResult]
) -> tuple[Case, Failure]:
    """Returns the case cut to the fewest leading rows that still fail, and its failure.

    Any kind of fault counts, since a row index that overflows may give a false pair or a repeated
    one.
    """
    failures = {max_objects(case): failure}

    def fails(count: int) -> bool:
        found = play(first_rows(case, count)).failure
        if found and found.exhausted == failure.exhausted:
            failures[count] = found
        return count in failures

    count = min_failing_count(max_objects(case), fails)
    return first_rows(case, count), failures[count]


def round_number_between(low: int, high: int) -> str:
    """Formats the first round number from `low` to `high`. Returns "" if there is none."""
    passed = [m for m in ROUND_NUMBERS if low <= m <= high]
    if not passed:
        return ""
    power = passed[0].bit_length() - 1
    return f"{passed[0]:,}" + (f" = 2^{power}" if passed[0] == 2**power else "")
