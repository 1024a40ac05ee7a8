"""`--set key=value`: changing any key of a scenario before it is validated."""

import re
from typing import Any

from ...core import InputError
from ...core.errors import quote, suggest
from .document import Document, Key
from .kinds import KINDS, kind_name, spelled_out

# Setting one of these takes the place of the others, which could not stand beside it.
_RIVALS = {
    "size": ("coverage", "thickness"),
    "coverage": ("size",),
    "thickness": ("size",),
    "count": ("share",),
    "share": ("count",),
}


def key_of(setting: str) -> str:
    return setting.partition("=")[0].strip().lower()


def apply_setting(document: Document, setting: str) -> None:
    place = f"--set {quote(setting)}"
    parts = [part for part in re.split(r"[.\[\]]", key_of(setting)) if part]
    if "=" not in setting or not parts:
        raise InputError(f"{place}: write key=value, such as groups.0.size=8.")
    value = Document(setting.partition("=")[2], place).data
    if not isinstance(document.data, dict):
        return  # validation reports it
    node: Any = document.data
    key: Key = ()
    for depth, part in enumerate(parts, 1):
        step = _step(node, part, place)
        key = (*key, step)
        if depth < len(parts):
            child = node[step] if isinstance(node, list) else node.get(step)
            if len(key) == 3 and not (isinstance(child, list) and parts[depth].isdigit()):
                child = spelled_out(child, sizes=step == "size")
            if not isinstance(child, dict | list):
                child = {}
            document.places.setdefault(key, place)
            node[step] = node = child
        else:
            if isinstance(node, dict):
                _make_way(node, key, value, document.places)
            node[step] = value
    for earlier in [known for known in document.settings if known[: len(key)] == key]:
        if (other := document.settings.pop(earlier)) != place:
            document.notes.append(f"{place} takes the place of {other}.")
    document.settings[key] = place
    for below in [known for known in document.places if known[: len(key)] == key]:
        del document.places[below]
    document.places[key] = place


def _make_way(node: dict[str, Any], key: Key, value: Any, places: dict[Key, str]) -> None:
    """Drop what the file says that the new value makes meaningless."""
    dropped = list(_RIVALS.get(str(key[-1]), ()))
    if key[-1] == "kind" and kind_name(value) in KINDS:
        dropped = [name for name in node if name not in KINDS[kind_name(value)].model_fields]
    for name in dropped:
        if not places.get((*key[:-1], name), "").startswith("--set"):
            node.pop(name, None)


def _step(items: list[Any] | dict[str, Any], part: str, place: str) -> Any:
    """A list's item is named by its number from 0, or a group by its layer."""
    if isinstance(items, dict):
        return part
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    layers = [str(item.get("layer", "")) if isinstance(item, dict) else "" for item in items]
    matches = [index for index, layer in enumerate(layers) if layer.lower() == part]
    if len(matches) > 1:
        raise InputError(f"{place}: groups {matches} share that layer. Name one by its number.")
    if not matches:
        known = [*map(str, range(len(items))), *filter(None, layers)]
        raise InputError(f"{place}: the list has no item {quote(part)}. {suggest(part, known)}")
    return matches[0]
