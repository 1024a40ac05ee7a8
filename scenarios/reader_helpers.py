"""What readers have in common: reporting damage, finding other files, and listing names."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..core import InputError
from ..core.errors import quote


@contextmanager
def reporting_damage(path: Path, kind: str, remedy: str) -> Iterator[None]:
    """Report errors as damage to the file, which can cause almost any type of exception."""
    try:
        # Coordinates that overflow are refused later, in a message that locates their box.
        with np.errstate(all="ignore"):
            yield
    except (InputError, MemoryError, UnicodeError, PermissionError):
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: not a whole {kind} ({cause[:200].strip()}). {remedy}") from None


def parse_json_with_integers(text: str) -> Any:
    """Parse JSON, reading 2.0 as the integer 2. Some programs write all numbers as floats."""

    def number(digits: str) -> float:
        value = float(digits)
        return int(value) if value.is_integer() and abs(value) < 2**53 else value

    return json.loads(text, parse_float=number)


def find_referenced_file(owner: Path, name: str) -> Path:
    """Resolve a path that the file `owner` refers to. A path from Windows may use backslashes."""
    path = owner.parent / name.replace("\\", "/")
    if not path.is_file():
        raise InputError(f"{owner} needs {path}, which is missing. Copy it there.")
    return path.resolve()


def listed(names: Iterable[object]) -> str:
    """Quote and join the first few distinct names, for a message."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(map(quote, distinct[:8]))
    return f"{shown} and {len(distinct) - 8:,} more" if len(distinct) > 8 else shown
