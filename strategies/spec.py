"""The text that names a strategy and its settings: `name[:key=value,...]`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..core import InputError, Parameter
from ..core.errors import quote, suggest

EXEC = "exec:"
_SETTING = re.compile(r"\s*[A-Za-z_]\w*\s*=")
_PATH = re.compile(
    r"(.+?\.py)(?:@([^:]+)(?<!\.py))?(?:::(\w+))?(?::(.*))?", re.IGNORECASE | re.DOTALL
)
# A name has at least two characters, since `C:` is a drive.
_NAMED = re.compile(r"[\w-]{2,}:\s*[A-Za-z_]\w*\s*=")
_PROGRAM = re.compile(rf"\s*{EXEC}((?:\s*[A-Za-z_]\w*=\S*)*)(.*)", re.DOTALL)
_MAX_NESTING = 8


@dataclass(frozen=True)
class Spec:
    name: str  # a registered name, or the path of a .py file
    settings: dict[str, str] = field(default_factory=dict)
    member: str | None = None  # the `Name` of `mine.py::Name`
    revision: str | None = None  # the `main` of `mine.py@main`

    @property
    def is_file(self) -> bool:
        return self.name.lower().endswith(".py")

    def __str__(self) -> str:
        head = self.name
        if self.revision:
            head += f"@{self.revision}"
        if self.member:
            head += f"::{self.member}"
        items = [
            f"{key}=({value})" if re.search("[,:]", value) else f"{key}={value}"
            for key, value in self.settings.items()
        ]
        return f"{head}:{','.join(items)}" if items else head


def parse_spec(text: str, what: str = "strategy") -> Spec:
    text = text.strip()
    path = None if _NAMED.match(text) else _PATH.fullmatch(text)
    if path:
        name, revision, member, rest = path.groups()
    else:
        (name, _, rest), revision, member = text.partition(":"), None, None
    settings: dict[str, str] = {}
    for item in _split(rest or ""):
        if not _SETTING.match(item):
            raise InputError(
                f"{what} {quote(text)}: {quote(item)} is not a setting. "
                "Write name:key=value,key=value."
            )
        key, _, value = (part.strip() for part in item.partition("="))
        if key in settings:
            raise InputError(f"{what} {quote(text)} sets {key} twice. Keep one.")
        settings[key] = value[1:-1] if value[:1] + value[-1:] == "()" else value
    return Spec(name.strip(), settings, member, revision)


def parse_program(text: str) -> Spec:
    """Parse a spec such as `exec:cell=32 node grid.js`. The command becomes the name."""
    match = _PROGRAM.fullmatch(text)
    assert match
    settings = parse_spec(f"program:{','.join(match[1].split())}").settings
    return Spec(match[2].strip(), settings)


def settings_of(text: str) -> dict[str, str]:
    return (parse_program(text) if text.strip().startswith(EXEC) else parse_spec(text)).settings


def split_specs(text: str) -> list[str]:
    """The specs of a comma list. An item that starts `key=` continues the spec before it."""
    head, tail = text, []
    if program := re.search(rf"(?:^|,)\s*({EXEC}.*)", text, re.DOTALL):
        head, tail = text[: program.start()], [program[1].strip()]
    specs: list[str] = []
    for item in _split(head):
        if specs and _SETTING.match(item):
            specs[-1] += f",{item}"
        else:
            specs.append(item)
    return specs + tail


def _split(text: str) -> list[str]:
    """Split at the commas that no parentheses enclose."""
    items, depth, start = [], 0, 0
    for index, char in enumerate(text):
        if char == "(":
            depth += 1
        elif char == ")":
            depth -= 1
        if not 0 <= depth <= _MAX_NESTING:
            break
        if char == "," and depth == 0:
            items.append(text[start:index])
            start = index + 1
    if depth:
        raise InputError(
            f"strategy {quote(text)}: its parentheses do not match, or nest more than "
            f"{_MAX_NESTING} deep. Write for example layers:inner=(grid:cell=8)."
        )
    return [item.strip() for item in [*items, text[start:]] if item.strip()]


def with_settings(text: str, settings: Mapping[str, object]) -> str:
    """The same spec with these settings added or changed."""
    if not settings:
        return text
    values = {key: str(v).lower() if isinstance(v, bool) else str(v) for key, v in settings.items()}
    if text.strip().startswith(EXEC):
        program = parse_program(text)
        words = [f"{key}={value}" for key, value in (program.settings | values).items()]
        return EXEC + " ".join([*words, program.name])
    spec = parse_spec(text)
    return str(replace(spec, settings=spec.settings | values))


def read_settings(spec: Spec, parameters: Iterable[Parameter]) -> dict[str, Any]:
    declared = {parameter.name: parameter for parameter in parameters}
    values = {}
    for key, text in spec.settings.items():
        if key not in declared:
            raise InputError(f"{spec.name} has no setting {quote(key)}. {suggest(key, declared)}")
        try:
            values[key] = declared[key].parse(text)
        except InputError as error:
            raise InputError(f"{spec.name}: {error}") from None
    return values
