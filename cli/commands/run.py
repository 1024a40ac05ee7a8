from typing import Any

import click

from .. import options
from ..racing import race


@click.command(
    epilog="""\b
Examples:
  cbench run --strategy quadtree --n 5000
  cbench run --strategy quadtree:max_objects=3,max_depth=5 --scenario clustered
  cbench run --strategy grid --scenario my-boxes.csv
  cbench run --strategy brute --scenario bullet-hell --workload query --probes 1
"""
)
@options.strategy("quadtree")
@options.scenario("uniform")
@options.size()
@options.naming
@options.scene
@options.timing("120s")
def run(strategy: str | None, scenario: str | None, n: int | None, **flags: Any) -> None:
    """Time one strategy on one scene.

    Every frame's pairs are checked against a reference.
    """
    scene_flags = options.take_scene_flags(flags)

    def plan(timing: dict[str, Any]) -> Any:
        from ...harness.run.plan import make_settings, make_source

        name = "uniform" if scenario is None else scenario
        source = make_source("run", name, n, **scene_flags)
        return make_settings(
            "run", ["quadtree" if strategy is None else strategy], [source], **timing
        )

    race(plan, scene_flags | {"strategy": strategy, "scenario": scenario, "n": n}, **flags)
