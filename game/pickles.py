"""A pickled `Space` or `Contacts` is a saved game, so each later release must load it."""

from typing import Any

from ..core import InputError
from ..core import native as core_native
from . import native
from .world import World

PICKLE_VERSION = 2  # A pickle of version 1 does not name its version.

# Python looks a class up under the name that it was stored with, and offers no hook. So the classes
# that have moved since version 1 are put back where its pickles expect them.
for _name in ("Layer", "SpriteIndex", "StaticOverlaps", "ThingReader"):
    setattr(core_native, _name, getattr(native, _name))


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
