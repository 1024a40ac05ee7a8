"""Plans runs, times them in worker processes, and verifies every pair."""

from os import PathLike
from pathlib import Path

__all__ = ["replay"]


def replay(strategy: str, *counterexamples: str | PathLike[str]) -> None:
    """Play files that `cbench check` saved, and raise AssertionError if the strategy fails one."""
    from ..check.search import Request, check
    from ..core import InputError

    if not counterexamples:
        raise InputError("there is nothing to replay. Name a counterexample.json.")
    verdict = check(Request(strategy, replay=list(map(Path, counterexamples))), None)
    if not verdict.ok:
        raise AssertionError(f"{strategy} is wrong. {verdict.message}\n{verdict.details}".strip())
