import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from .. import options


def _parse_world(text: str | None) -> tuple[float, ...] | None:
    from ...core import InputError
    from ...core.units import parse_world

    try:
        return None if text is None else parse_world(text)
    except InputError as error:
        raise click.BadParameter(str(error), param_hint="'--world'") from None


@click.command(
    epilog="""\b
Examples:
  cbench check mine.py
  cbench check mine.py --world 0,0,800,600
  cbench check mine.py --wrap --world 0,0,800,600
  cbench check mine.py --scenario clustered --n 500
"""
)
@click.argument("strategy", shell_complete=options.complete_strategy)
@click.option("--points", is_flag=True, help="Try it only on boxes of no size.")
@click.option(
    "--declare",
    multiple=True,
    metavar="LIMITS",
    help="Known limits, not to be reported: touching=false, positive, rounding, candidates.",
)
@click.option(
    "--replay",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="Play only this counterexample.json, which an earlier check saved. Repeatable.",
)
@options.scenario("scenes made to break it")
@options.size()
@options.scene
@options.workload
@options.timeout("3s a frame, or 60s with --scenario")
@options.out
@options.as_json
def check(
    strategy: str,
    scenario: str | None,
    n: int | None,
    out: Path | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Look for a scene that a strategy gets wrong, and shrink it.

    Exits 0 if no fault is found, and 1 with a minimal scene, its picture and its CSV otherwise.
    Without --scenario, --world keeps every made-up box inside those bounds, and --wrap makes
    every world wrap. A strategy that declares `wrap` is otherwise tried in both kinds of world.
    """
    from ...check import search
    from ...check.declared_limits import as_flag
    from ...core.text import plural
    from ...harness.run.plan import make_source, workload_for
    from ...results.export.terminal import say, show
    from ...results.tables.counterexample import counterexample_table, coverage_table
    from ...scenarios.wrapping import parse_wrap_flag
    from ..display import print_json, progress

    scene_flags = options.take_scene_flags(flags)
    if scenario is None:
        flags["world"] = _parse_world(scene_flags.pop("world"))
        flags["wrap"] = parse_wrap_flag(scene_flags.pop("wrap") or "none")
    workload_flags = flags.pop("workload"), flags.pop("probes")
    scenario_only_values = [n, *(value for name, value in scene_flags.items() if name != "seed")]
    if scenario is None and any(value is not None for value in workload_flags):
        raise click.UsageError(
            "without --scenario, every call that the strategy has is checked. "
            "Leave the workload out, or name a scenario."
        )
    if scenario is None and any(value not in (None, ()) for value in scenario_only_values):
        raise click.UsageError("those flags shape a scenario. Name one with --scenario.")
    if flags["replay"] and (scenario or flags["world"] or flags["wrap"] or flags["points"] or out):
        raise click.UsageError("--replay plays a saved scene as it is. Leave the other flags out.")
    source = scenario and make_source("check", scenario, n, **scene_flags)
    seed = 1 if scene_flags["seed"] is None else scene_flags["seed"]
    with progress():
        request = search.Request(
            strategy,
            seed,
            source=source or None,
            workload=workload_for([source] if source else [], *workload_flags),
            **flags,
        )
        verdict = search.check(request, out)
    if as_json:
        print_json(asdict(verdict))
    elif verdict.ok and flags["replay"]:
        say(f"{strategy}: no fault in {plural(verdict.cases, 'saved scene')}.", "good")
    elif verdict.ok:
        say(f"{strategy}: no fault in {verdict.frames:,} frames.", "good")
        objects = "points" if verdict.points else "objects"
        say(
            f"It was tried with up to {verdict.most_objects:,} {objects} and "
            f"{verdict.most_pairs:,} pairs in a frame, and for up to {verdict.longest_run:,} "
            "frames in a row."
        )
        if verdict.wrapped_frames:
            say(f"In {verdict.wrapped_frames:,} of the frames the world wrapped.")
        say("")
        show(coverage_table(verdict.questions), spaced=False)
    elif verdict.passes_if:
        say(f"{strategy} passes if you declare {as_flag(verdict.passes_if)[1]}.", "warning")
        say(f"Without that it fails. {verdict.message}")
        say(f"{verdict.details}\n" if verdict.details else "")
    else:
        say(f"{strategy} is wrong. {verdict.message}", "bad")
        say(f"{verdict.details}\n" if verdict.details else "")
    if (example := verdict.counterexample) and not as_json:
        show(counterexample_table(example))
        if example.traits:
            say("\n  - ".join(["What experiments on this scene show:", *example.traits]) + "\n")
        else:
            say("No experiment on this scene pointed to a cause.\n")
        say(f"Picture: {example.png}\nScene:   {example.csv}")
        say(f"Replay:  {example.replay}")
        say(f"Test:    {example.saved}, which `cbench check --replay` plays")
    if not as_json:
        for note in verdict.notes:
            say(f"Note: {note}", "warning")
    sys.exit(0 if verdict.ok else 1)
