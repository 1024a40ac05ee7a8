"""Formats an exception from a user's code, without cbench's stack frames."""

import traceback
from pathlib import Path

_CBENCH_FOLDERS = [
    Path(__file__).parents[3] / name for name in ("check", "harness", "strategies", "core")
]


def _is_internal(filename: str) -> bool:
    return filename.startswith("<frozen") or any(
        map(Path(filename).is_relative_to, _CBENCH_FOLDERS)
    )


def summary_of(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].strip()[:300]


def user_traceback(error: BaseException) -> str:
    """Returns the traceback without cbench's frames, unless it has no others."""
    details = traceback.TracebackException.from_exception(error)
    user_frames = [frame for frame in details.stack if not _is_internal(frame.filename)]
    if user_frames or isinstance(error, SyntaxError):
        # Keep only the two ends of a deep recursion.
        ends = user_frames if len(user_frames) <= 8 else user_frames[:4] + user_frames[-4:]
        details.stack = traceback.StackSummary.from_list(ends)
    return "".join(details.format()).strip()[-4000:]
