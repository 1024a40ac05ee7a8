from typing import Any

import click

from . import options


@click.command(epilog="\b\nExamples:\n  cbench inspect pile-up\n  cbench inspect my-boxes.csv\n")
@options.source_argument
@options.size()
@options.scene
@options.as_json
def inspect(source: str, as_json: bool, **shape: Any) -> None:
    """Describe a scene: sizes, clustering, motion, churn and pairs."""
    from ..harness import inspection
    from ..results.scene_table import scene_table
    from ..results.terminal import show
    from ..scenarios.scene import Options
    from ..scenarios.source import open_scene
    from .display import print_json, progress

    with progress():
        found = inspection.inspect(open_scene(source, Options(**shape)))
    if as_json:
        print_json(found)
    else:
        show(scene_table(source, found))
