"""Draws the pictures of the docs, and runs each example whose output they show."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from .common import CBENCH, ROOT, fill_in

PICTURES = {
    "all-pairs": "--strategy brute --n 150 --focus 7",
    "layers": "--strategy brute,layers --scenario bullet-hell --n 300 --focus 200 --frames 30",
    "grid": "--strategy grid --n 150 --focus 7",
    "quadtree": "--strategy quadtree:max_objects=6 --scenario clustered",
    "split-lines": "--strategy quadtree,quadtree-split --n 900 --scenario line-straddling",
    "in-place": "--strategy bvh-dynamic --n 60",
    "sweep": "--strategy sweep,strips --n 1500 --focus 7",
    "rays": "--strategy grid --n 200 --workload raycast:rays=12+within:points=3",
    "wrapping": "--strategy grid --scenario asteroids --n 70 --workload circles --seed 3 --frames 1"
    " --set groups.0.size.min=24 --set world.coverage=0.4",
}
# In a page: a block with one command, and then the place for the end of what it prints.
_EXAMPLE = re.compile(r"```sh\n([^`]*)```\n\n<!-- (output[\w -]*?(\d*)) -->")
# In a page: a block with one command that varies a scene, and then the picture that it draws.
_SWEEP = re.compile(r"```sh\n(.*--vary.*)\n```\n\n!\[.*\]\((.*)\)")


def printed_by(line: str, folder: str) -> str:
    program, *words = shlex.split(line)
    command = [*(CBENCH if program == "cbench" else [sys.executable]), *words]
    env = os.environ | {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise SystemExit(f"{line}: {done.stderr}")
    return "\n".join(each.rstrip() for each in done.stdout.strip().splitlines())


def show_outputs(page: Path, folder: str) -> None:
    """A number at the end of the marker keeps only so many of the last lines."""
    for commands, marker, last in _EXAMPLE.findall(page.read_text("utf-8")):
        lines = "\n".join(
            filter(None, (printed_by(line, folder) for line in commands.splitlines()))
        ).splitlines()
        text = "\n".join(lines[-int(last or 0) :]).strip("\n")
        fill_in(str(page.relative_to(ROOT)), marker, f"```text\n{text}\n```")


def draw(folder: str) -> None:
    for name, flags in PICTURES.items():
        printed_by(
            f"cbench show {flags} --force -o {shlex.quote(str(ROOT))}/docs/pictures/{name}.png",
            folder,
        )
    printed_by("cbench compare --out classics", folder)
    shutil.copy(Path(folder, "classics", "time.png"), ROOT / "docs/pictures/compare.png")


def draw_sweeps(page: Path, folder: str) -> None:
    for line, picture in _SWEEP.findall(page.read_text("utf-8")):
        out = Path(folder, Path(picture).stem)
        print(printed_by(f"{line} --out {out.name}", folder))
        stem = "winners" if line.count("--vary") == 2 else "time"
        shutil.copy(out / f"{stem}.png", page.parent / picture)


def main(wanted: list[str]) -> None:
    """Arguments name the pages to do, or `pictures`. By default it does all."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(ROOT / "examples", Path(folder, "examples"))
        if not wanted or "pictures" in wanted:
            draw(folder)
        for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))):
            if not wanted or page.stem in wanted:
                show_outputs(page, folder)
                draw_sweeps(page, folder)


if __name__ == "__main__":
    main(sys.argv[1:])
