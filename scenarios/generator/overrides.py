"""`--set key=value`: changing any key of a scenario before it is validated."""

import re
from collections.abc import Iterator
from typing import Any

from ...core import InputError
from ...core.errors import quote, suggest
from .document import Document, Key
from .kinds import KINDS, expand_shorthand, kind_name
from .schema import Scenario

# Setting one of these keys removes the keys that it conflicts with.
_CONFLICTING_KEYS = {
    "size": ("coverage", "thickness"),
    "coverage": ("size",),
    "thickness": ("size",),
    "count": ("share",),
    "share": ("count",),
}


def key_of(setting: str) -> str:
    return setting.partition("=")[0].strip().lower()


def _keys_in(node: Any, key: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every key below a mapping or a list, with its value."""
    children = node.items() if isinstance(node, dict) else enumerate(node)
    for name, value in children:
        yield (*key, str(name)), value
        if isinstance(value, dict | list):
            yield from _keys_in(value, (*key, str(name)))


def _full_key(document: Document, parts: list[str], location: str) -> list[str]:
    """The one key that ends in these parts. Keys that have a value are preferred."""
    everything = document.validate(Scenario).model_dump(by_alias=True)
    found = {key: v for key, v in _keys_in(everything) if list(key[-len(parts) :]) == parts}
    keys = [key for key, value in found.items() if value is not None] or list(found)
    if len(keys) > 1:
        choices = " or ".join(".".join(key) for key in keys[:6])
        raise InputError(f"{location}: that could mean {choices}. Write one of those in full.")
    return list(keys[0]) if keys else parts


def apply_setting(document: Document, setting: str) -> None:
    location = f"--set {quote(setting)}"
    parts = [part for part in re.split(r"[.\[\]]", key_of(setting)) if part]
    if "=" not in setting or not parts:
        raise InputError(f"{location}: write key=value, such as groups.0.size=8.")
    if parts[0] not in Scenario.model_fields and isinstance(document.data, dict):
        parts = _full_key(document, parts, location)
    value = Document(setting.partition("=")[2], location).data
    if not isinstance(document.data, dict):
        return  # Validation will report that the document is not a mapping.
    node: Any = document.data
    key: Key = ()
    for depth, part in enumerate(parts, 1):
        step = _resolve_part(node, part, location)
        key = (*key, step)
        if depth < len(parts):
            child = node[step] if isinstance(node, list) else node.get(step)
            if len(key) == 3 and not (isinstance(child, list) and parts[depth].isdigit()):
                child = expand_shorthand(child, is_size=step == "size")
            if not isinstance(child, dict | list):
                child = {}
            document.places.setdefault(key, location)
            node[step] = node = child
        else:
            if isinstance(node, dict):
                _drop_conflicting_keys(node, key, value, document.places)
            node[step] = value
    for earlier in [known for known in document.settings if known[: len(key)] == key]:
        if (other := document.settings.pop(earlier)) != location:
            document.notes.append(f"{location} takes the place of {other}.")
    document.settings[key] = location
    for below in [known for known in document.places if known[: len(key)] == key]:
        del document.places[below]
    document.places[key] = location


def _drop_conflicting_keys(
    node: dict[str, Any], key: Key, value: Any, places: dict[Key, str]
) -> None:
    """Remove the file's keys that conflict with the new value. Keys from `--set` are kept."""
    dropped = list(_CONFLICTING_KEYS.get(str(key[-1]), ()))
    if key[-1] == "kind" and kind_name(value) in KINDS:
        dropped = [name for name in node if name not in KINDS[kind_name(value)].model_fields]
    for name in dropped:
        if not places.get((*key[:-1], name), "").startswith("--set"):
            node.pop(name, None)


def _resolve_part(items: list[Any] | dict[str, Any], part: str, location: str) -> Any:
    """Resolve one part of a key. A list item is named by its index, or a group by its layer."""
    if isinstance(items, dict):
        return part
    if part.isdecimal() and int(part) < len(items):
        return int(part)
    layers = [str(item.get("layer", "")) if isinstance(item, dict) else "" for item in items]
    matches = [index for index, layer in enumerate(layers) if layer.lower() == part]
    if len(matches) > 1:
        raise InputError(f"{location}: groups {matches} share that layer. Name one by its number.")
    if not matches:
        known = [*map(str, range(len(items))), *filter(None, layers)]
        raise InputError(f"{location}: the list has no item {quote(part)}. {suggest(part, known)}")
    return matches[0]
