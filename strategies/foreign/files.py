"""Finding the user's files behind a spec, to detect changes and to copy them elsewhere."""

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
    """Split `exec:COMMAND` into words. Quotes group words, but no other shell syntax applies."""
    words = shlex.shlex(parse_program(text).name, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if os.name == "nt":
        words.escape = ""  # On Windows, a backslash is part of a path.
    try:
        command = list(words)
    except ValueError as error:
        raise InputError(
            f"strategy {quote(text)}: {str(error).lower()}. Check its quotes."
        ) from None
    if not command:
        raise InputError('exec: needs a command. Write for example "exec:node quadtree.js".')
    return command


def _is_installed(path: Path) -> bool:
    return any(path.absolute().is_relative_to(root) for root in (sys.prefix, sys.base_prefix))


def _is_user_file(word: str, position: int) -> bool:
    """Whether a word of a command names one of the user's files, and not an installed program."""
    path = Path(word)
    if len(word) > 255 or not path.is_file() or _is_installed(path):
        return False
    return position > 0 or (path.name != word and path.resolve().is_relative_to(Path.cwd()))


def source_files(text: str) -> list[str]:
    """The user's files behind a spec. Load the strategy first, so that its imports are known."""
    text = innermost(text).strip()
    if text.startswith(EXEC):
        named = [word for k, word in enumerate(command_of(text)) if _is_user_file(word, k)]
        # A script that `cbench new strategy` wrote loads the protocol from a file beside it.
        beside = (Path(name).with_name(each) for name in named for each in _PROTOCOL_SCRIPTS)
        return list(dict.fromkeys([*named, *(str(path) for path in beside if path.is_file())]))
    spec = parse_spec(text)
    if not spec.is_file:
        return []
    main, files = Path(name := file_of(spec)), {name}
    folder = main.resolve().parent
    for name, module in list(sys.modules.items()):
        path = Path(vars(module).get("__file__") or "") if hasattr(module, "__dict__") else Path()
        if (
            path.is_relative_to(folder)
            and not _is_installed(path)
            and not name.startswith("cbench")
        ):
            beside = path.relative_to(folder)
            if beside.parts[0].removesuffix(".py") == name.partition(".")[0]:
                files.add(str(main.parent / beside))
    return sorted(files)


def relocated(text: str, move: Callable[[str], str]) -> str:
    """The spec, with the path of each of its files replaced by `move(path)`."""
    if text.strip().startswith(EXEC):
        words = enumerate(command_of(text))
        command = shlex.join(move(word) if _is_user_file(word, k) else word for k, word in words)
        return with_settings(EXEC + command, settings_of(text))
    spec = parse_spec(text)
    if spec.is_file:
        return str(replace(spec, name=move(file_of(spec)), revision=None))
    if innermost(text) != text:
        return with_settings(text, {"inner": relocated(spec.settings["inner"], move)})
    return text
