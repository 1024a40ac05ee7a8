from pathlib import Path

import click

from .. import options
from ..racing import present


@click.command(epilog="\b\nExample:\n  cbench report my-run\n")
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.naming
@options.as_json
def report(folder: Path, labels: tuple[str, ...], title: str | None, as_json: bool) -> None:
    """Print all of a run's tables, and make its files again, from its stored results.

    Labels and a title are stored with the run, in place of those that it had.
    """
    if labels or title is not None:
        from ...harness.run.labels import relabel

        relabel(folder, labels, title)
    present(folder, as_json, verbose=True)
