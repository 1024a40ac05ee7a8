"""Tells PyInstaller of the modules that cbench imports by name."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
