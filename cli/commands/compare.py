from pathlib import Path
from typing import Any

import click

from .. import options
from ..racing import race


@click.command(
    epilog="""\b
Examples:
  cbench compare
  cbench compare --test-cost 20ns --scenario clustered
  cbench compare --strategy brute,grid,quadtree --scenario mixed-sizes --n 1k,10k
  cbench compare --scenario uniform --set "world.size=[1920,1080]" --n 100,1k,5k
  cbench compare --scenario mostly-static --vary speed=1,4,16,64 --n 5k
  cbench compare --strategy grid,sweep --vary coverage=0.01,0.06,0.3 --vary speed=1,16 --n 5k
  cbench compare --strategy grid,quadtree --label Grid --label Tree --title "Level 3" --n 1k
  cbench compare --scenario my-boxes.csv
  cbench compare --strategy grid --baseline quadtree --fail-above 5% --scenario uniform --n 5k
"""
)
@options.strategy("the six classics", many=True)
@options.scenario("five that tell the classics apart", many=True)
@options.size(many=True)
@click.option("--suite", type=options.PATH, metavar="FILE", help="Run the matrix in a YAML file.")
@click.option(
    "--baseline",
    metavar="SPEC",
    shell_complete=options.complete_strategy,
    help="Race this too, and exit 1 if another is slower. FILE.py@REVISION is a file in git.",
)
@options.fail_above
@click.option(
    "--vary",
    multiple=True,
    metavar="KEY=VALUES",
    help="Plot against a key of the scenario, as speed=1,4,16 or speed=1..64. Two give a map.",
)
@options.naming
@options.scene
@options.test_cost
@options.timing("20s")
def compare(
    strategy: list[str], scenario: list[str], n: list[int], suite: Path | None, **flags: Any
) -> None:
    """Race strategies over scenes and sizes, and plot how they scale.

    Generated scenes are run at sizes up to 20,000 objects at most, and large built-in ones for as
    few as 10 frames, unless --n and --frames say otherwise. With --vary, the scenario is uniform
    unless one is named, and keeps its own size. `cbench list` shows the properties to vary.
    """
    scene_flags = options.take_scene_flags(flags)
    if suite and (strategy or scenario):
        raise click.UsageError("a suite names its own strategies and scenarios. Edit the file.")

    def plan(timing: dict[str, Any]) -> Any:
        from ...harness.run.plan import compare_settings
        from ...harness.run.vary import parse_vary

        timing["vary"] = parse_vary(timing["vary"])
        if suite:
            from ...harness.run.suite import read_suite

            return read_suite(suite, scene_flags | {"n": n}, timing)
        return compare_settings(strategy, scenario, n, scene_flags, timing)

    race(
        plan,
        scene_flags | {"strategy": strategy, "scenario": scenario, "n": n, "suite": suite},
        **flags,
    )
