from typing import Any

import click

from .. import options
from ..racing import advise


@click.command(
    epilog="""\b
Examples:
  cbench tune --strategy quadtree --scenario clustered
  cbench tune --strategy grid:neighbours=forward --scenario my-boxes.csv
"""
)
@options.strategy("quadtree")
@options.scenario("uniform")
@options.size()
@options.scene
@options.advice
def tune(strategy: str | None, **flags: Any) -> None:
    """Search for one strategy's best settings, and plot their times.

    Settings that the spec gives stay as they are.
    """
    from ...harness.advice import tuning

    advise("tune", lambda stages: tuning.tune(strategy or "quadtree", stages), flags)
