"""What readers have in common: finding a file that another names, and wording what they say."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..core import InputError
from ..core.errors import quote


@contextmanager
def reporting_damage(path: Path, kind: str, remedy: str) -> Iterator[None]:
    """A damaged file shows as whatever goes wrong first. A lack of memory is not damage."""
    try:
        # Coordinates that overflow are refused later, with the place of their box.
        with np.errstate(all="ignore"):
            yield
    except (InputError, MemoryError, UnicodeError, PermissionError):
        raise
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: not a whole {kind} ({cause[:200].strip()}). {remedy}") from None


def beside(owner: Path, name: str) -> Path:
    """The file that `owner` names. One that was saved on Windows may use backslashes."""
    path = owner.parent / name.replace("\\", "/")
    if not path.is_file():
        raise InputError(f"{owner} needs {path}, which is missing. Copy it there.")
    return path.resolve()


def listed(names: Iterable[object]) -> str:
    """The first few distinct names, quoted."""
    distinct = list(dict.fromkeys(names))
    shown = ", ".join(map(quote, distinct[:8]))
    return f"{shown} and {len(distinct) - 8:,} more" if len(distinct) > 8 else shown
