"""A pickled `Space` or `Contacts` is a saved game, so each later release must load it."""

import sys
from abc import ABC
from types import ModuleType
from typing import Any

from ..core import InputError
from ..core import native as core_native
from ..strategies.derived.wrapping import with_wrapping
from . import native
from .world import World

PICKLE_VERSION = 2  # A pickle of version 1 does not name its version.


class _StoredCopies:
    """In version 1, this held a strategy's ghost copies."""

    pairs = None  # The pickled wrapper refers to this method, so the name must exist.


class _StoredWrapper(ABC):  # noqa: B024
    """In version 1, this wrapped a strategy. It turns into today's wrapper as it is loaded.

    Assigning to `__class__` requires it to have the same base class as `Strategy`.
    """

    def __setstate__(self, state: dict[str, Any]) -> None:
        wrapper: Any = with_wrapping(state["inner"])
        if isinstance(copies := state["_serving"], _StoredCopies):
            kept = {name: value for name, value in vars(wrapper).items() if not callable(value)}
            wrapper.__dict__ = kept | vars(copies)
        vars(self).update(vars(wrapper))
        self.__class__ = type(wrapper)  # pyright: ignore[reportAttributeAccessIssue]


def _restore_stored_names() -> None:
    """Make classes importable under their old names, since pickle offers no hook to map them."""
    for name in ("Layer", "SpriteIndex", "StaticOverlaps", "ThingReader"):
        setattr(core_native, name, getattr(native, name))
    for path, classes in {
        "cbench.strategies.wrapping": {"Wrapping": _StoredWrapper},
        "cbench.strategies.derived.copies": {"Copying": _StoredCopies},
    }.items():
        sys.modules[path] = ModuleType(path)
        vars(sys.modules[path]).update(classes)


_restore_stored_names()


def _version_of(state: dict[str, Any]) -> int:
    version = state.pop("version", 1)
    if version > PICKLE_VERSION:
        raise InputError(
            f"this cbench reads pickles up to version {PICKLE_VERSION}, and this one is version "
            f"{version}. Upgrade cbench."
        )
    return version


def migrated_space(state: dict[str, Any]) -> dict[str, Any]:
    if _version_of(state) == 1:
        del state["_unread"]
        # The next update then reads the static layers' collections.
        return {"_world": World(), "_has_circle_reader": False, "_listed": {}, "_told": {}} | state
    return state


def migrated_finder(state: dict[str, Any]) -> dict[str, Any]:
    if _version_of(state) == 1:
        return {"_world": World(), "_starts": [], "_renewed": []} | state
    return state


def migrated_contacts(state: dict[str, Any]) -> dict[str, Any]:
    if _version_of(state) == 1:
        return {"_rows": 0} | state
    return state
