"""A Python file as it was at a git revision: `mine.py@main`.

The repository's Python files are unpacked below its `.git` folder, once for each commit. So the
modules that the file imports are the old ones too, and the working tree is never touched.
"""

import io
import subprocess
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from ..core import InputError
from .spec import Spec


def file_of(spec: Spec) -> str:
    """The path of the file to load."""
    if spec.revision is None:
        return spec.name
    path, where = Path(spec.name).resolve(), f"{spec.name}@{spec.revision}"
    asked = ["--show-toplevel", "--absolute-git-dir", "--verify", "--end-of-options"]
    said = _git(where, path.parent, "rev-parse", *asked, f"{spec.revision}^{{commit}}")
    top, git_folder, commit = said.decode().splitlines()
    home = Path(git_folder, "cbench", commit)
    if not home.is_dir():
        archive = _git(where, Path(top), "archive", "--format=zip", commit, "--", "*.py")
        home.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
            zipfile.ZipFile(io.BytesIO(archive)).extractall(Path(scratch, commit))
            with suppress(OSError):  # another process was first
                Path(scratch, commit).rename(home)
    if not (old := home / path.relative_to(Path(top).resolve())).is_file():
        raise InputError(f"{where}: that revision has no such file. Commit it, or name another.")
    return str(old)


def _git(where: str, folder: Path, *words: str) -> bytes:
    try:
        done = subprocess.run(["git", "-C", folder, *words], capture_output=True, check=False)
    except OSError as error:
        raise InputError(f"{where}: cannot run git ({error.strerror}). Install it.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(
            f"{where}: git cannot find that ({cause.removeprefix('fatal: ')}). "
            "Name a branch, tag or commit of the repository that holds the file."
        )
    return done.stdout
