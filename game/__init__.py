"""The API for games. With the default strategy it needs only NumPy, and compiles nothing."""

from typing import TYPE_CHECKING, Any

from .circles import Circles
from .contacts import Contacts
from .space import Space
from .sprites import groupcollide, patch_pygame, spritecollide, spritecollideany
from .warm_up import warm

if TYPE_CHECKING:
    from .indexed_group import IndexedGroup as IndexedGroup

# IndexedGroup needs pygame, so it is imported lazily and left out of this list.
__all__ = [
    "Circles",
    "Contacts",
    "Space",
    "groupcollide",
    "patch_pygame",
    "spritecollide",
    "spritecollideany",
    "warm",
]


def __getattr__(name: str) -> Any:
    if name != "IndexedGroup":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .indexed_group import IndexedGroup

    return IndexedGroup
