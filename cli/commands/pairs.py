import io
import sys
from typing import Any

import click

from .. import options


@click.command(
    epilog="""\b
Examples:
  cbench pairs my-boxes.csv
  cbench pairs bullet-hell --n 500 --frames 3 --strategy grid
  cbench pairs asteroids --n 100 --frames 3 --workload circles
"""
)
@options.source_argument
@options.strategy("the reference")
@options.size()
@options.scene
@click.option(
    "--workload",
    metavar="SPEC",
    help="pairs, for boxes; or circles, for the circles or spheres in them. Default: pairs.",
)
@options.timeout("120s")
def pairs(
    source: str,
    strategy: str | None,
    n: int | None,
    workload: str | None,
    timeout: float | None,
    **scene_flags: Any,
) -> None:
    """Print a scene's overlapping pairs as CSV: frame,a,b.

    With --strategy it prints what that strategy finds, and exits 1 if that is wrong.
    """
    from ...harness.commands.pairs import write_pairs
    from ...harness.run.plan import TIMEOUTS, make_source
    from ...harness.workloads import choose_workload
    from ...results.export.terminal import say
    from ..display import progress

    output = sys.stdout  # On Windows, a library may replace sys.stdout while kernels compile.
    if isinstance(output, io.TextIOWrapper) and not output.isatty():
        output.reconfigure(encoding="utf-8", newline="\n")
    with progress():
        scene = make_source("pairs", source, n, **scene_flags)
        chosen_workload = choose_workload(workload)
        fault = write_pairs(scene, strategy, chosen_workload, timeout or TIMEOUTS["run"], output)
    output.flush()
    if fault:
        say(fault, "bad", sys.stderr)
        sys.exit(1)
