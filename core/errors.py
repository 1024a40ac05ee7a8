"""Errors that are the user's to fix. Each message names the place, the cause and the remedy."""

import signal
from collections.abc import Iterable
from difflib import get_close_matches

_MIN_WINDOWS_CRASH_CODE = 0x8000_0000  # From here up, an exit code is the NTSTATUS of a crash.
_WINDOWS_CRASHES = {
    0x8000_0003: "a breakpoint",
    0xC000_0005: "an access violation",
    0xC000_0017: "a lack of memory",
    0xC000_001D: "an illegal instruction",
    0xC000_0094: "a division by zero",
    0xC000_00FD: "a stack overflow",
    0xC000_0135: "a missing DLL",
    0xC000_0139: "a function that its DLL lacks",
    0xC000_013A: "Ctrl-C",
    0xC000_0374: "a corrupt heap",
    0xC000_0409: "abort(), or a buffer overrun",
    0xE043_4352: "an unhandled .NET exception",
    0xE06D_7363: "an unhandled C++ exception",
}


class InputError(ValueError):
    """Bad input. The command line prints it without a traceback and exits 2."""


class LimitError(InputError):
    """Input past one of the stated limits, such as too many objects or pairs in a frame."""


class StrategyFault(RuntimeError):
    """A strategy failed. The message explains the failure in full, so no traceback is needed."""


class BadAnswer(StrategyFault):
    """What a strategy returned is not a set of pairs of rows."""


class StrategyWarning(UserWarning):
    """A strategy could not use a setting as given, such as too small a cell. It is still exact."""


def suggest(word: object, known: Iterable[str]) -> str:
    """Suggest the known name that is closest to `word`, or list the names if none is close."""
    names = {name.lower(): name for name in known}
    if nearest := get_close_matches(str(word).lower(), names, n=1):
        return f"Did you mean '{names[nearest[0]]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {', '.join(list(names.values())[:30])}."


def hint(word: object, known: Iterable[str], otherwise: str) -> str:
    """Suggest the known name that is closest to `word`, or return `otherwise` if none is close."""
    remedy = suggest(word, known)
    return remedy if remedy.startswith("Did") else otherwise


def describe_exit(code: int) -> str:
    if code >= _MIN_WINDOWS_CRASH_CODE:
        return f"crashed with {_WINDOWS_CRASHES.get(code, 'the status')} (0x{code:08X})"
    if code >= 0:
        return f"exited with code {code}"
    try:
        name = signal.Signals(-code).name
    except ValueError:
        name = f"signal {-code}"
    return f"was killed by {name}" + (" (out of memory?)" if name == "SIGKILL" else "")


def quote(value: object) -> str:
    """Return the repr of a user's input, truncated to fit in a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."
