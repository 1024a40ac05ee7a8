import sys
from pathlib import Path
from typing import Any

import click

from .. import options

_FORMATS = ("png", "svg", "gif", "html")
_DEFAULT_N = 400  # A picture of many more objects is hard to read.
_DEFAULT_ANIMATION_FRAMES = 40


@click.command(
    epilog="""\b
Examples:
  cbench show --strategy quadtree --scenario clustered
  cbench show --strategy grid,quadtree,sweep --focus 7 -o focus.svg
  cbench show --strategy quadtree-dynamic --n 200 --frames 10 -o tree.gif
  cbench show --strategy quadtree,quadtree-split --scenario line-straddling -o tree.html
"""
)
@options.strategy("quadtree", many=True)
@options.scenario("uniform")
@options.size()
@click.option(
    "--at",
    type=int,
    metavar="FRAME",
    help="The frame to draw or start from. Default: the busiest; for a .gif or .html, the first.",
)
@click.option("--focus", metavar="ID", help="Colour what is tested against this object.")
@click.option(
    "--y",
    type=click.Choice(["up", "down"], case_sensitive=False),
    help="Which way y points. Default: as the source says, or else down in 2D.",
)
@options.output("FILE", "A .png, .svg, .gif or .html. Default: show.png in a new folder.")
@options.force
@options.out
@options.scene
@options.workload
@options.timeout("120s")
def show(
    strategy: list[str],
    scenario: str | None,
    n: int | None,
    at: int | None,
    focus: str | None,
    y: str | None,
    workload: str | None,
    probes: int | None,
    output: Path | None,
    force: bool,
    out: Path | None,
    timeout: float | None,
    **scene_flags: Any,
) -> None:
    """Draw a frame with the cells or nodes that strategies build.

    An .html page plays the frames, and shows the search of any object that you point at.

    A built-in scene is drawn with 400 objects, and animated for 40 frames, unless --n and --frames
    say otherwise.
    """
    from ...harness.commands import show as showing
    from ...harness.run.plan import TIMEOUTS, make_source, workload_for
    from ...harness.run.wrong_answers import check_command
    from ...harness.workloads import flags_for
    from ...results.export.page import page
    from ...results.export.terminal import say
    from ...results.figures.snapshot import picture
    from ...results.store.folder import new_folder, remove_if_empty, write_atomically
    from ...scenarios.source import builtin_names
    from ..display import progress

    file_format, name = output.suffix.lower()[1:] if output else "png", scenario or "uniform"
    if file_format not in _FORMATS:
        raise click.UsageError(f"{output}: a picture's name ends in .png, .svg, .gif or .html.")
    if name.lower() in builtin_names() and not scene_flags["sets"]:
        n = _DEFAULT_N if n is None else n
        if file_format in ("gif", "html") and scene_flags["frames"] is None:
            scene_flags["frames"] = (at or 0) + _DEFAULT_ANIMATION_FRAMES
    folder, created_folders = new_folder(out, "show") if out or not output else (Path(), [])
    path = folder / (output or "show.png")
    try:
        options.refuse_existing(path, force)
        with progress():
            source = make_source("show", name, n, **scene_flags)
            specs = list(dict.fromkeys(strategy))
            timeout_seconds = timeout or TIMEOUTS["run"]
            chosen_workload = workload_for([source], workload, probes)
            snapshots, stride = showing.snapshots(
                source,
                specs or ["quadtree"],
                chosen_workload,
                at,
                file_format,
                focus,
                timeout_seconds,
                y == "down" if y else None,
            )
            write_atomically(
                path,
                page(snapshots, stride)
                if file_format == "html"
                else picture(snapshots, file_format),
            )
    finally:
        remove_if_empty(created_folders)
    say(f"Wrote {path}")
    for spec in dict.fromkeys(
        s for snapshot in snapshots for s, view in snapshot.views.items() if view.wrong
    ):
        command = check_command(spec, source, flags_for(chosen_workload))
        say(f"{spec} gave a wrong answer. To see why: {command}", "bad", sys.stderr)
    sys.exit(any(view.wrong for snapshot in snapshots for view in snapshot.views.values()))
