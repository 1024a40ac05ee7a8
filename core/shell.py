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
    line = " ".join(map(_quoted_for_windows, words))
    # PowerShell takes a quoted first word for a string, unless & says that it is a program.
    return f"& {line}" if line.startswith(("'", '"')) else line


def in_folder(folder: str, command: str) -> str:
    """One line that runs a command in another folder. PowerShell 5 has no &&."""
    separator = ";" if sys.platform == "win32" else " &&"
    return f"{command_line(['cd', folder])}{separator} {command}"


def _quoted_for_windows(word: str) -> str:
    if re.fullmatch(r"[\w.:/\\=+-][\w.:/\\=+@-]*", word):
        return word
    if re.search(r'[$`"\u2018-\u201e]', word):  # PowerShell acts on these within double quotes.
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    # A space at the end makes list2cmdline quote signs that cmd or PowerShell would act on.
    backslashes = len(word) - len(word.rstrip("\\"))
    return subprocess.list2cmdline([word + " "])[:-2] + "\\" * backslashes + '"'


def is_closed_pipe(error: OSError) -> bool:
    """As after `cbench pairs ... | head`. Windows reports it as an invalid argument."""
    invalid = sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
    return invalid or isinstance(error, BrokenPipeError)
