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
    path, label = Path(spec.name).resolve(), f"{spec.name}@{spec.revision}"
    flags = ["--show-toplevel", "--absolute-git-dir", "--verify", "--end-of-options"]
    output = _git(label, path.parent, "rev-parse", *flags, f"{spec.revision}^{{commit}}")
    repo_root, git_folder, commit = output.decode().splitlines()
    unpacked = Path(git_folder, "cbench", commit)
    if not unpacked.is_dir():
        archive = _git(label, Path(repo_root), "archive", "--format=zip", commit, "--", "*.py")
        unpacked.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=unpacked.parent) as scratch:
            zipfile.ZipFile(io.BytesIO(archive)).extractall(Path(scratch, commit))
            with suppress(OSError):  # Another process may have unpacked it first.
                Path(scratch, commit).rename(unpacked)
    if not (old := unpacked / path.relative_to(Path(repo_root).resolve())).is_file():
        raise InputError(f"{label}: that revision has no such file. Commit it, or name another.")
    return str(old)


def _git(label: str, folder: Path, *arguments: str) -> bytes:
    try:
        result = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
    except OSError as error:
        raise InputError(f"{label}: cannot run git ({error.strerror}). Install it.") from None
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise InputError(
            f"{label}: git cannot find that ({cause.removeprefix('fatal: ')}). "
            "Name a branch, tag or commit of the repository that holds the file."
        )
    return result.stdout
