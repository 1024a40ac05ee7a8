"""What differs between a POSIX shell and Windows'."""

import errno
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    """A command that can be pasted into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    return " ".join(map(_quoted_for_windows, words))


def _quoted_for_windows(word: str) -> str:
    """A space at the end makes list2cmdline quote signs that cmd or PowerShell would act on."""
    if re.fullmatch(r"[\w.:/\\=+-][\w.:/\\=+@-]*", word):
        return word
    backslashes = len(word) - len(word.rstrip("\\"))
    return subprocess.list2cmdline([word + " "])[:-2] + "\\" * backslashes + '"'


def is_closed_pipe(error: OSError) -> bool:
    """As after `cbench pairs ... | head`. Windows reports it as an invalid argument."""
    invalid = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return invalid or isinstance(error, BrokenPipeError)
