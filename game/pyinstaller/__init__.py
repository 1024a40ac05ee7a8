"""A PyInstaller hook for the modules that cbench imports dynamically."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
