"""Parsing the capabilities and parameters that users' code declares. It need not import cbench."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, replace
from numbers import Real
from typing import Any

from ...core import Capabilities, InputError, Parameter
from ...core.errors import quote, suggest
from ..registry import innermost, name_of
from ..spec import EXEC

_CHOICES = {"dims": (2, 3), "dtypes": ("float32", "float64")}
_LITERALS: dict[str, Any] = {"true": True, "false": False, "2": 2, "3": 3}
_TYPES = {"int": int, "float": float, "bool": bool, "str": str}


def read_capabilities(declared: Any, where: str) -> Capabilities:
    """Check and convert a Capabilities, a mapping with the same keys, or None."""
    if declared is None or isinstance(declared, Capabilities):
        return declared or Capabilities()
    if not isinstance(declared, Mapping):
        raise InputError(f'{where}: capabilities must be a dict, such as {{"dims": [2]}}.')
    known, values = [field.name for field in fields(Capabilities)], {}
    for key, value in declared.items():
        if key not in known:
            raise InputError(f"{where}: unknown capability {quote(key)}. {suggest(key, known)}")
        if key in _CHOICES:
            value = tuple(value) if isinstance(value, list | tuple | set) else (value,)
            if not value or any(item not in _CHOICES[key] for item in value):
                raise InputError(f"{where}: {key} is {quote(value)}. List some of {_CHOICES[key]}.")
        elif not isinstance(value, bool):
            raise InputError(f"{where}: {key} is {quote(value)}. Give true or false.")
        values[key] = value
    if values.get("points") and values.get("positive"):
        raise InputError(f"{where}: a point has no size. Declare `points` or `positive`, not both.")
    return Capabilities(**values)


def read_words(words: Iterable[str]) -> dict[str, Any]:
    """Parse declarations as a `ready` line spells them: `wrap`, `touching=false`, `dims=2,3`."""
    declared = {}
    for word in words:
        key, _, text = word.partition("=")
        values = [_LITERALS.get(item, item) for item in (text or "true").split(",")]
        declared[key] = values if key in _CHOICES else values[0]
    return declared


def as_word(key: str, value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value).lower()
    return key if value is True else f"{key}={text}"


def read_parameters(
    target: Callable[..., Any], declared: Any, skip: int, where: str
) -> tuple[Parameter, ...]:
    """The keyword arguments of a class or function, after its first `skip`.

    `declared` adds ranges: a mapping from names to (low, high) or to a list of words, or else
    Parameter objects.
    """
    found = {}
    for argument in list(inspect.signature(target).parameters.values())[skip:]:
        if argument.kind in (argument.POSITIONAL_OR_KEYWORD, argument.KEYWORD_ONLY):
            default = None if argument.default is argument.empty else argument.default
            type_name = getattr(argument.annotation, "__name__", argument.annotation)
            inferred_type = {bool: bool, str: str, float: float, int: Real}.get(
                type(default), object
            )
            plain_default = default if inferred_type is not object else None
            found[argument.name] = Parameter(
                argument.name, _TYPES.get(str(type_name), inferred_type), plain_default
            )
    if isinstance(declared, Mapping):
        for name, allowed in declared.items():
            if name not in found:
                raise InputError(f"{where}: parameters names {quote(name)}. {suggest(name, found)}")
            found[name] = _with_allowed_values(found[name], allowed, where)
    elif isinstance(declared, list | tuple) and all(isinstance(p, Parameter) for p in declared):
        found |= {parameter.name: parameter for parameter in declared}
    elif declared is not None:
        raise InputError(f'{where}: parameters must be a dict, such as {{"cell": (8, 256)}}.')
    return tuple(found.values())


def _with_allowed_values(parameter: Parameter, allowed: Any, where: str) -> Parameter:
    values = list(allowed) if isinstance(allowed, list | tuple) else []
    if values and all(isinstance(value, str) for value in values):
        return replace(parameter, type=str, choices=tuple(values))
    if (
        len(values) == 2
        and all(isinstance(v, int | float) for v in values)
        and values[0] < values[1]
    ):
        is_integer = parameter.type is not float and all(isinstance(value, int) for value in values)
        return replace(parameter, type=int if is_integer else float, low=values[0], high=values[1])
    raise InputError(
        f"{where}: parameters gives {parameter.name} {quote(allowed)}. "
        "Give (low, high), or a list of words."
    )


def how_to_declare(spec: str, key: str, value: Any) -> str:
    return how_to_declare_all(spec, {key: value})


def how_to_declare_all(spec: str, declared: Mapping[str, Any]) -> str:
    """Advice on how to declare these capabilities, in the form that suits the spec's language."""
    if name_of(innermost(spec)) != EXEC:
        return f"declare capabilities = {dict(declared)!r}".replace("'", '"')
    words = " ".join(as_word(key, value) for key, value in declared.items())
    return f"add `{words}` to what it declares, in its call of serve or its `ready` line"
