"""Showing a user's exception with its own traceback."""

import traceback
from pathlib import Path

_OWN = [Path(__file__).parents[3] / name for name in ("harness", "strategies", "core")]


def _is_own(filename: str) -> bool:
    return filename.startswith("<frozen") or any(map(Path(filename).is_relative_to, _OWN))


def summary_of(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()[:300]


def own_traceback(error: BaseException) -> str:
    """The traceback without cbench's frames, unless it has no others."""
    details = traceback.TracebackException.from_exception(error)
    theirs = [frame for frame in details.stack if not _is_own(frame.filename)]
    if theirs or isinstance(error, SyntaxError):
        # Of a deep recursion, keep only the two ends.
        ends = theirs if len(theirs) <= 8 else theirs[:4] + theirs[-4:]
        details.stack = traceback.StackSummary.from_list(ends)
    return "".join(details.format()).strip()[-4000:]
