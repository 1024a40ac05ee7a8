"""The flags, each defined once, so that it means the same in every command."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)


class Quantity(click.ParamType):
    """A number with a unit. `parser` names the function in core.units that parses it."""

    def __init__(self, name: str, parser: str, positive: bool = True) -> None:
        self.name, self._parser, self._positive = name, parser, positive

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from ..core import InputError, units

        if not isinstance(value, str):
            return value
        try:
            number = getattr(units, self._parser)(value)
        except InputError as error:
            self.fail(str(error), param, ctx)
        if self._positive and number <= 0:
            self.fail(f"{value!r} is zero. Give more than 0.", param, ctx)
        return number


COUNT = Quantity("count", "parse_count")
COUNT_OR_ZERO = Quantity("count", "parse_count", positive=False)


def stack(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _completions(names: list[str], incomplete: str) -> list[CompletionItem]:
    prefix, comma, last = incomplete.rpartition(",")
    matches = [CompletionItem(prefix + comma + name) for name in names if name.startswith(last)]
    return matches or [CompletionItem(incomplete, type="file")]


def complete_strategy(
    ctx: click.Context, param: click.Parameter, incomplete: str
) -> list[CompletionItem]:
    from ..strategies.registry import ALIASES, BUILTIN, PEERS

    return _completions([*BUILTIN, *ALIASES, *PEERS], incomplete)


def complete_workload(
    ctx: click.Context, param: click.Parameter, incomplete: str
) -> list[CompletionItem]:
    from ..harness.workloads import WORKLOADS

    return _completions(list(WORKLOADS), incomplete)


def complete_scenario(
    ctx: click.Context, param: click.Parameter, incomplete: str
) -> list[CompletionItem]:
    folder = Path(__file__).parent.parent / "scenarios" / "builtin"
    return _completions(sorted(path.stem for path in folder.glob("*.yaml")), incomplete)


def _split_strategies(
    values: tuple[str, ...], ctx: click.Context, param: click.Parameter
) -> list[str]:
    from ..strategies.spec import split_specs

    return [spec for value in values for spec in split_specs(value) or [value]]


def _split_scenarios(
    values: tuple[str, ...], ctx: click.Context, param: click.Parameter
) -> list[str]:
    """Split each value at its commas, unless it is the name of an existing file."""
    lists = [[v] if "," not in v or Path(v).is_file() else v.split(",") for v in values]
    return [name.strip() for names in lists for name in names if name.strip() or len(names) == 1]


def _split_sizes(values: tuple[str, ...], ctx: click.Context, param: click.Parameter) -> list[int]:
    for value in values:
        if re.search(r",0\d", value):
            raise click.BadParameter(f"{value!r}: commas divide sizes. Write 10000 or 10k.")
    return [
        COUNT_OR_ZERO.convert(item, param, ctx) for value in values for item in value.split(",")
    ]


def _list_option(
    flag: str, split: Callable[..., list[Any]], many: bool, help_text: str, **attributes: Any
) -> Any:
    """Define a flag that gives a list if `many` is true, and otherwise one value or None."""

    def callback(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
        items = [] if ctx.resilient_parsing else split(values, ctx, param)
        if many:
            return items
        if len(items) > 1:
            raise click.BadParameter(f"{ctx.info_name} takes one. `cbench compare` takes several.")
        return items[0] if items else None

    if many:
        help_text += " Repeat it, or give a comma list."
    return click.option(flag, multiple=True, callback=callback, help=help_text, **attributes)


def strategy(default: str, many: bool = False, help_prefix: str = "") -> Any:
    help_text = f"{help_prefix}NAME[:key=value,...], FILE.py or exec:COMMAND. Default: {default}."
    return _list_option(
        "--strategy",
        _split_strategies,
        many,
        help_text,
        metavar="SPEC",
        shell_complete=complete_strategy,
    )


def scenario(default: str, many: bool = False) -> Any:
    help_text = (
        "A name from `cbench list`, a file, or - for a table on standard "
        f"input. Default: {default}."
    )
    return _list_option(
        "--scenario",
        _split_scenarios,
        many,
        help_text,
        metavar="SOURCE",
        shell_complete=complete_scenario,
    )


def size(many: bool = False) -> Any:
    return _list_option(
        "--n",
        _split_sizes,
        many,
        "Objects, as 5000 or 10k. A recording is scaled to it.",
        metavar="COUNT",
    )


def _check_wrap(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    """A bare `--wrap` takes the word after it, which may have been meant as the scene."""
    if value is None or ctx.resilient_parsing:
        return value
    from ..scenarios.wrapping import parse_wrap

    if parse_wrap(value) is None:
        raise click.BadParameter(
            f"{value!r} is not a list of axes. Write --wrap x,y, --wrap all or --wrap none."
        )
    return value


source_argument = click.argument("source", shell_complete=complete_scenario)

SCENE_FLAGS = (
    "frames",
    "seed",
    "sets",
    "collide",
    "dtype",
    "columns",
    "box_size",
    "tile_layers",
    "encoding",
    "wrap",
    "world",
)
scene = stack(
    click.option("--frames", type=COUNT, help="Frames to play."),
    click.option("--seed", type=click.IntRange(min=0), metavar="INT", help="The random seed."),
    click.option(
        "--set",
        "sets",
        multiple=True,
        metavar="KEY=VALUE",
        help="Change a key of the scenario, as groups.0.size=8. Repeatable.",
    ),
    click.option("--collide", metavar="A:B,...", help="The layers that collide; or all, or none."),
    click.option(
        "--dtype",
        type=click.Choice(["float32", "float64"]),
        help="Convert the boxes, rounding outward.",
    ),
    click.option(
        "--columns", metavar="NAME,...", help="Name a file's columns, as frame,id,x,y,w,h."
    ),
    click.option(
        "--box-size",
        type=Quantity("side", "parse_length", positive=False),
        help="Make a file's points into squares of this side, or particles of this diameter.",
    ),
    click.option("--tile-layers", metavar="NAME,...", help="A map's tile layers to use; or all."),
    click.option(
        "--encoding", metavar="NAME", help="A text file's encoding, as cp1251. Default: UTF-8."
    ),
    click.option(
        "--wrap",
        is_flag=False,
        flag_value="all",
        callback=_check_wrap,
        metavar="[AXES]",
        help="Join the world's opposite sides: on all axes, on some, as x,y; or on none.",
    ),
    click.option(
        "--world", metavar="BOX", help="A file's world: its size, as 800x600, or its corners."
    ),
)


def take_scene_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """Remove the flags of `scene` from a command's arguments, and return them."""
    return {name: flags.pop(name) for name in SCENE_FLAGS if name in flags}


def timeout(default: str) -> Any:
    return click.option(
        "--timeout",
        type=Quantity("seconds", "parse_seconds"),
        help=f"The time that a strategy may take over one scene. Default: {default}.",
    )


max_memory = click.option(
    "--max-memory",
    type=Quantity("size", "parse_bytes"),
    help="The memory that a strategy may take, as 2GB. Default: 80% of what is free.",
)
budget = click.option(
    "--budget",
    "budget_ms",
    type=Quantity("time", "parse_milliseconds"),
    help="The time budget for one frame, as 2ms. Default: 16.7ms.",
)
test_cost = click.option(
    "--test-cost",
    "test_cost_ns",
    type=Quantity("time", "parse_nanoseconds"),
    help="Estimate the times for a game whose box test costs this much, as 20ns.",
)
verbose = click.option(
    "--verbose", is_flag=True, help="Print every table, and not only the answer."
)
workload = stack(
    click.option(
        "--workload",
        metavar="SPEC",
        shell_complete=complete_workload,
        help=(
            "What to ask: pairs, query, raycast, nearest, within, swept, events or circles. "
            "Join several with +, as pairs+nearest:points=50,k=8. Default: the scenario's, or "
            "pairs."
        ),
    ),
    click.option("--probes", type=COUNT, help="Short for --workload query:probes=COUNT."),
)
repeats = click.option(
    "--repeats",
    type=COUNT,
    help="Replays of each scene. Default: 3 to 5, or as many as fit in 11s in a race.",
)
fail_above = click.option(
    "--fail-above",
    type=Quantity("percent", "parse_percent", positive=False),
    help="The increase that counts as a regression. Default: 10%.",
)
out = click.option(
    "--out", type=PATH, metavar="DIR", help="A new or empty folder. Default: in cbench-results/."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print only one JSON object.")
force = click.option("--force", is_flag=True, help="Overwrite the file if it exists.")


def timing(default_timeout: str) -> Callable[[F], F]:
    return stack(
        workload,
        repeats,
        click.option("--seeds", type=COUNT, help="Scenes of the same kind to average over."),
        timeout(default_timeout),
        max_memory,
        budget,
        click.option("--scheduler", metavar="ADDRESS", help="Take the samples on a Dask cluster."),
        click.option("--per-host", type=COUNT, help="Timings at once on each host. Default: 1."),
        click.option("--resume", type=PATH, metavar="DIR", help="Finish an interrupted run."),
        out,
        verbose,
        as_json,
    )


advice = stack(
    workload,
    budget,
    test_cost,
    repeats,
    timeout("from 1s in trials"),
    max_memory,
    out,
    verbose,
    as_json,
)


def output(metavar: str, help_text: str, required: bool = False) -> Any:
    return click.option(
        "-o", "--output", type=PATH, metavar=metavar, help=help_text, required=required
    )


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and (path.is_dir() or not overwrite):
        raise click.UsageError(f"{path} already exists. Name a new file, or add --force.")
    if not path.parent.is_dir():
        raise click.UsageError(f"there is no folder {path.parent}. Make it first.")
    if not os.access(path.parent, os.W_OK):
        raise click.UsageError(f"{path}: its folder is read-only. Name a file in another.")


naming = stack(
    click.option(
        "--label",
        "labels",
        multiple=True,
        metavar="TEXT",
        help="A strategy's name in tables and plots. Repeat it, in the strategies' order.",
    ),
    click.option("--title", metavar="TEXT", help="A title for the plots and the report."),
)
