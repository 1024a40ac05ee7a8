from typing import Any

import click

from .. import options


@click.command(epilog="\b\nExamples:\n  cbench inspect pile-up\n  cbench inspect my-boxes.csv\n")
@options.source_argument
@options.size()
@options.scene
@options.as_json
def inspect(source: str, as_json: bool, **scene_flags: Any) -> None:
    """Describe a scene: sizes, clustering, motion, churn and pairs."""
    from ...harness.commands import inspect as inspection
    from ...results.export.terminal import show
    from ...results.tables.scene import scene_table
    from ...scenarios.scene import Options
    from ...scenarios.source import open_scene
    from ..display import print_json, progress

    with progress():
        summary = inspection.inspect(open_scene(source, Options(**scene_flags)))
    if as_json:
        print_json(summary)
    else:
        show(scene_table(source, summary))
