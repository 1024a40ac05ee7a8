"""Writes the two reference pages from the code. Run: python docs/reference/generate.py"""

import inspect
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from cbench.cli.main import main

PACKAGES = ("game", "strategies", "core", "scenarios", "results", "harness")
# This name needs pygame, so it is not in its package's `__all__`.
EXTRA_NAMES = {"game": ["IndexedGroup"]}
GENERATED = "This page is generated from the code by `python docs/reference/generate.py`."


def commands(command: click.Command, parent: click.Context | None) -> Iterator[click.Context]:
    context = click.Context(command, parent, command.name)
    if isinstance(command, click.Group):
        for name in sorted(command.commands):
            yield from commands(command.commands[name], context)
    else:
        yield context


def flags_page() -> str:
    parts = ["# Commands and flags", f"{GENERATED} `cbench COMMAND --help` also shows examples."]
    for context in commands(main, None):
        command = context.command
        usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
        parts += [f"## {context.command_path}", f"```text\n{usage}\n```"]
        parts.append(inspect.cleandoc(command.help or "").replace("\b\n", ""))
        records = filter(None, (each.get_help_record(context) for each in command.params))
        rows = [f"| `{flag}` | {text} |" for flag, text in _escaped(records)]
        if rows:
            parts.append("\n".join(["| flag | meaning |", "| --- | --- |", *rows]))
    return "\n\n".join(parts) + "\n"


def _escaped(records: Iterator[tuple[str, str]]) -> list[list[str]]:
    return [[text.replace("|", "\\|") for text in record] for record in records]


def signature_of(function: Callable[..., Any]) -> str:
    """Without annotations, whose text differs between versions of Python and NumPy."""
    signature = inspect.signature(function)
    kept = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    return str(signature.replace(parameters=kept, return_annotation=signature.empty))


def described(item: Any) -> str:
    """A docstring as Markdown. Paragraphs that are laid out in columns stay as they are."""
    paragraphs = (inspect.getdoc(item) or "").split("\n\n")
    return "\n\n".join(
        f"```text\n{text}\n```" if re.search(r"\S  +\S", text) else text for text in paragraphs
    )


def members_of(kind: type) -> Iterator[str]:
    """A member without a docstring of its own, or whose docstring says so, is internal."""
    for name, member in vars(kind).items():
        is_described = inspect.isfunction(member) or isinstance(member, property)
        if name.startswith("_") or not is_described or not member.__doc__:
            continue
        if not member.__doc__.startswith("Internal"):
            arguments = signature_of(member) if inspect.isfunction(member) else ""
            yield f"**`{name}{arguments}`**\n\n{described(member)}"


def api_page() -> str:
    parts = ["# Python API", f"{GENERATED} These names are stable. All others are internal."]
    for package in PACKAGES:
        module = import_module(f"cbench.{package}")
        parts += [f"## {module.__name__}", described(module)]
        for name in sorted([*module.__all__, *EXTRA_NAMES.get(package, [])]):
            item = getattr(module, name)
            parts.append(f"### {name}")
            if inspect.isclass(item) and issubclass(item, Exception):
                parts.append(f"```text\nclass {name}({item.__bases__[0].__name__})\n```")
            else:
                parts.append(f"```text\n{name}{signature_of(item)}\n```")
            parts.append(described(item))
            if inspect.isclass(item):
                parts += members_of(item)
    return "\n\n".join(filter(None, parts)) + "\n"


PAGES = {"flags.md": flags_page, "python-api.md": api_page}

if __name__ == "__main__":
    for file_name, make in PAGES.items():
        Path(__file__).with_name(file_name).write_text(make(), "utf-8")
