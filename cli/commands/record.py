import sys
from pathlib import Path
from typing import Any

import click

from .. import options


@click.command(epilog="\b\nExample:\n  cbench record pile-up --n 2k --frames 60 -o pile.npz\n")
@options.source_argument
@options.output("FILE", "The .npz file to write.", required=True)
@options.size()
@options.scene
@options.force
def record(source: str, output: Path, force: bool, **scene_flags: Any) -> None:
    """Save a scene's frames to an .npz file."""
    from ...core.text import plural
    from ...results.export.terminal import say
    from ...scenarios.recording.archive import write_recording
    from ...scenarios.scene import Options
    from ...scenarios.source import open_scene
    from ..display import progress

    if output.suffix.lower() != ".npz":
        raise click.UsageError(f"{output}: a recording's name ends in .npz. Add that.")
    options.refuse_existing(output, force)
    with progress():
        scene = open_scene(source, Options(**scene_flags))
        write_recording(scene, output)
    frames = plural(len(scene.frame_numbers), "frame")
    say(f"Wrote {output}: {frames} of up to {plural(scene.n, 'object')}.", "", sys.stderr)
