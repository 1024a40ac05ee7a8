"""YAML documents whose faults are reported by file, line and key."""

import re
import warnings
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError, events
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.scalarbool import ScalarBoolean

from ...core import InputError, LimitError
from ...core.errors import quote, suggest
from ...core.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES
from ..text_files import escaped, read_text

Key = tuple[str | int, ...]
M = TypeVar("M", bound=BaseModel)
_STANDARD_TAG = re.compile(r"tag:yaml\.org,2002:(str|int|float|bool|null|seq|map)")


class Fault(ValueError):
    """Raised by a validator to blame a key below the value that it checks."""

    def __init__(self, message: str, *key: str | int) -> None:
        super().__init__(message)
        self.key = key


class Model(BaseModel):
    """A mapping that refuses unknown keys. A key with nothing after it keeps its default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data:
            if key.isdigit():
                raise Fault("a comma splits a number here. Write 1000 or 1k, not 1,000.", key)
            if key not in known:
                raise Fault(f"unknown key {quote(key)}. {suggest(key, known)}", key)
        return {key: value for key, value in data.items() if value is not None}


def readable_version(data: Any, max_version: int) -> Any:
    """Refuse a later version. Run this first, or that version's keys are reported as unknown."""
    version = data.get("version") if isinstance(data, dict) else None
    if str(version).isdecimal() and int(str(version)) > max_version:
        raise Fault(f"this cbench reads up to version {max_version}. Upgrade cbench.", "version")
    return data


class Document:
    """Parsed YAML as plain data, with the file and line, or the flag, that each key came from."""

    def __init__(self, text: str, name: str) -> None:
        self.name = name
        self.places: dict[Key, str] = {(): name}
        self.settings: dict[Key, str] = {}  # These are the keys that `--set` has changed.
        self.notes: list[str] = []
        self.data = self._to_builtin(_parse(text, name), ())

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text = read_text(path, MAX_YAML_BYTES)
        except UnicodeError:
            raise InputError(f"{path}: its text is cut short or damaged. Save it again.") from None
        # Text that was pasted from a web page may hold no-break spaces.
        return cls(escaped(text.replace("\u00a0", " ")), str(path))

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            fault = error.errors(include_url=False)[0]
        key, cause = fault["loc"], fault.get("ctx", {}).get("error")
        if isinstance(cause, ValueError):
            key, message = key + getattr(cause, "key", ()), str(cause)
        elif fault["type"] == "missing":
            message = f"'{key[-1]}' is missing. Add it."
        elif fault["type"] in ("model_type", "model_attributes_type", "dict_type"):
            found = "nothing" if fault["input"] is None else quote(fault["input"])
            message = f"found {found}. Write keys and values here, as `key: value`."
        else:
            requirement = re.sub(
                r"^\w+ should |, unable to .*| after validation.*", "", fault["msg"]
            )
            message = f"found {quote(fault['input'])}, but it should {requirement}."
        raise self.error(key, message)

    def error(self, key: Key, message: str) -> InputError:
        known: Key = ()
        for part in key:  # pydantic's path also names union members, which are not keys in a file.
            if (*known, part) in self.places:
                known = (*known, part)
        label = ".".join(map(str, known))
        return InputError(f"{self.places[known]}: {label + ': ' if label else ''}{message}")

    def _to_builtin(self, value: Any, key: Key) -> Any:
        """Copy ruamel's containers into built-in ones, with keys in lower case."""
        if isinstance(value, dict):
            plain = {}
            for name, item in value.items():
                lower = str(name).strip().lower()
                self._record_line(value, name, (*key, lower))
                if lower in plain:
                    raise self.error((*key, lower), "this key appears twice. Keep one.")
                plain[lower] = self._to_builtin(item, (*key, lower))
            return plain
        if isinstance(value, list):
            for index in range(len(value)):
                self._record_line(value, index, (*key, index))
            return [self._to_builtin(item, (*key, index)) for index, item in enumerate(value)]
        if isinstance(value, bool | ScalarBoolean):
            return bool(value)
        for kind in (int, float):
            if isinstance(value, kind):
                return kind(value)
        return None if value is None else str(value)

    def _record_line(self, container: Any, name: Any, key: Key) -> None:
        marks = (container.lc.data or {}).get(name)  # A key that `<<` merged in has no line.
        self.places[key] = f"{self.name}, line {marks[0] + 1}" if marks else self.places[key[:-1]]


def _parse(text: str, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            _check_limits(text, name)
            documents = [data for data in YAML().load_all(text) if data is not None]
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, KeyError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
        problem = (getattr(error, "problem", None) or str(error)).splitlines()[0][:120]
        remedy = "Check the indentation (spaces, not tabs), brackets and quotes"
        if isinstance(error, DuplicateKeyError):
            problem, remedy = problem.partition(" with value")[0], "Keep one"
        elif (opened := getattr(error, "context_mark", None)) and opened.line != line:
            remedy += f" from line {opened.line + 1} on"
        raise InputError(f"{name}, line {line + 1}: not valid YAML: {problem}. {remedy}.") from None
    if len(documents) > 1:
        raise InputError(f"{name}: `---` divides it into several documents. Keep one to a file.")
    return documents[0] if documents else None


def _check_limits(text: str, name: str) -> None:
    """Measure the document as it would be with its aliases expanded, without expanding them."""
    # Each anchor maps to the number of values under it, and to their depth of nesting.
    anchors: dict[str | None, tuple[int, int]] = {}
    # Each open collection has its anchor, and the value of `count` when it was opened.
    unclosed: list[tuple[str | None, int]] = []
    deepest = [0]  # This holds the greatest depth reached within each open collection.
    count = 0
    for event in YAML().parse(text):
        location = f"{name}, line {event.start_mark.line + 1}"
        size, height = 1, 0
        if (tag := getattr(event, "tag", None)) and not _STANDARD_TAG.fullmatch(str(tag)):
            raise InputError(f"{location}: the tag {quote(str(tag))} is not supported. Remove it.")
        if isinstance(event, events.AliasEvent):
            if event.anchor not in anchors:
                raise InputError(
                    f"{location}: *{event.anchor} names no finished anchor. Define it further up."
                )
            size, height = anchors[event.anchor]
        elif isinstance(event, events.CollectionStartEvent):
            anchors.pop(event.anchor, None)
            unclosed.append((event.anchor, count))
            deepest.append(0)
        elif isinstance(event, events.CollectionEndEvent):
            anchor, count_at_start = unclosed.pop()
            size, height = 0, deepest.pop() - len(unclosed)
            anchors[anchor] = count - count_at_start, height
        elif isinstance(event, events.ScalarEvent):
            anchors[event.anchor] = 1, 0
        count += size
        deepest[-1] = max(deepest[-1], len(unclosed) + height)
        if deepest[-1] > MAX_YAML_DEPTH:
            raise LimitError(f"{location}: nested past the limit of {MAX_YAML_DEPTH}. Flatten it.")
        if count > MAX_YAML_VALUES:
            raise LimitError(
                f"{location}: with its aliases expanded, the file is past the limit of "
                f"{MAX_YAML_VALUES:,} values. Use fewer; a group's `count` makes many objects."
            )
