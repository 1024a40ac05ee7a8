"""The user's own files behind a spec: to notice that they changed, and to ship them elsewhere."""

import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...core import InputError
from ...core.errors import quote
from ..registry import innermost
from ..revisions import file_of
from ..spec import EXEC, parse_program, parse_spec, settings_of, with_settings

_PROTOCOL_SCRIPTS = ("cbench_protocol.mjs", "cbench_protocol.lua")


def command_of(text: str) -> list[str]:
    """The words of `exec:COMMAND`. Quotes group words; nothing else of a shell's applies."""
    words = shlex.shlex(parse_program(text).name, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # a backslash is part of a path there
    try:
        command = list(words)
    except ValueError as error:
        raise InputError(
            f"strategy {quote(text)}: {str(error).lower()}. Check its quotes."
        ) from None
    if not command:
        raise InputError('exec: needs a command. Write for example "exec:node quadtree.js".')
    return command


def _installed(path: Path) -> bool:
    return any(path.absolute().is_relative_to(root) for root in (sys.prefix, sys.base_prefix))


def _is_own_file(word: str, position: int) -> bool:
    """A file among a command's words, unless it is an interpreter that is installed here."""
    path = Path(word)
    if len(word) > 255 or not path.is_file() or _installed(path):
        return False
    return position > 0 or (path.name != word and path.resolve().is_relative_to(Path.cwd()))


def source_files(text: str) -> list[str]:
    """Call it after loading the strategy, so that the modules it imports beside it are known."""
    text = innermost(text).strip()
    if text.startswith(EXEC):
        named = [word for k, word in enumerate(command_of(text)) if _is_own_file(word, k)]
        # A script that `cbench new strategy` wrote loads the protocol from a file beside it.
        beside = (Path(name).with_name(each) for name in named for each in _PROTOCOL_SCRIPTS)
        return list(dict.fromkeys([*named, *(str(path) for path in beside if path.is_file())]))
    spec = parse_spec(text)
    if not spec.is_file:
        return []
    main, files = Path(name := file_of(spec)), {name}
    home = main.resolve().parent
    for name, module in list(sys.modules.items()):
        path = Path(vars(module).get("__file__") or "") if hasattr(module, "__dict__") else Path()
        if path.is_relative_to(home) and not _installed(path) and not name.startswith("cbench"):
            beside = path.relative_to(home)
            if beside.parts[0].removesuffix(".py") == name.partition(".")[0]:
                files.add(str(main.parent / beside))
    return sorted(files)


def relocated(text: str, move: Callable[[str], str]) -> str:
    """The spec, with each of its files where `move` says that it now is."""
    if text.strip().startswith(EXEC):
        words = enumerate(command_of(text))
        command = shlex.join(move(word) if _is_own_file(word, k) else word for k, word in words)
        return with_settings(EXEC + command, settings_of(text))
    spec = parse_spec(text)
    if spec.is_file:
        return str(replace(spec, name=move(file_of(spec)), revision=None))
    if innermost(text) != text:
        return with_settings(text, {"inner": relocated(spec.settings["inner"], move)})
    return text
