"""Handling the differences between POSIX shells and those of Windows."""

import errno
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable


def command_line(words: Iterable[str]) -> str:
    """Quote and join the arguments, so that they can be pasted into this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    line = " ".join(map(_quoted_for_windows, words))
    # PowerShell takes a quoted first word for a string, unless & says that it is a program.
    return f"& {line}" if line.startswith(("'", '"')) else line


def in_folder(folder: str, command: str) -> str:
    """Return one line that runs a command in another folder. PowerShell 5 has no &&."""
    separator = ";" if sys.platform == "win32" else " &&"
    return f"{command_line(['cd', folder])}{separator} {command}"


def _quoted_for_windows(word: str) -> str:
    if re.fullmatch(r"[\w.:/\\=+-][\w.:/\\=+@-]*", word):
        return word
    if re.search(r'[$`"\u2018-\u201e]', word):  # PowerShell acts on these within double quotes.
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    # A space at the end makes list2cmdline add quotes, which protect the shell's metacharacters.
    backslashes = len(word) - len(word.rstrip("\\"))
    return subprocess.list2cmdline([word + " "])[:-2] + "\\" * backslashes + '"'


def is_closed_pipe(error: OSError) -> bool:
    """Detect a closed pipe, as after `cbench pairs ... | head`. Windows reports it as EINVAL."""
    invalid = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return invalid or isinstance(error, BrokenPipeError)
