from pathlib import Path

import click

from .. import options
from ..racing import present


@click.command(epilog="\b\nExample:\n  cbench report my-run\n")
@click.argument("folder", metavar="DIR", type=options.PATH)
@options.as_json
def report(folder: Path, as_json: bool) -> None:
    """Print all of a run's tables, and make its files again, from its stored results."""
    present(folder, as_json, verbose=True)
