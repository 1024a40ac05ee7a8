"""PyInstaller runs this when a game imports cbench."""

from importlib import import_module

_SKIPPED = (".peers", ".foreign.program")
hiddenimports = import_module("PyInstaller.utils.hooks").collect_submodules(
    "cbench.strategies", lambda name: not any(part in name for part in _SKIPPED)
)
