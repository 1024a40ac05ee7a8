"""Running and presenting a measurement, for the commands that time strategies."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import take_scene_flags

if TYPE_CHECKING:
    from ..results.store.records import Settings


def race(
    plan: Callable[[dict[str, Any]], "Settings"], other_flags: dict[str, Any], **flags: Any
) -> None:
    """Start or resume a run. `plan` makes its settings from `flags`, the timing flags."""
    from ..harness.workers.pool import Workers

    as_json, out, resume = flags.pop("as_json"), flags.pop("out"), flags.pop("resume")
    verbose = flags.pop("verbose")
    if flags["per_host"] and not (flags["scheduler"] or resume):
        raise click.UsageError("--per-host belongs to --scheduler. Add that, or leave it out.")
    if resume:
        cluster = {"scheduler": flags.pop("scheduler"), "per_host": flags.pop("per_host") or 1}
        if any(
            value not in (None, (), []) for value in (*other_flags.values(), *flags.values(), out)
        ):
            raise click.UsageError("--resume goes on with the run's own settings. Give no others.")
        from ..harness.run import runner
        from .display import progress

        with progress():
            folder = runner.resume(resume, **cluster)
    else:
        # The workers start first, so that they load Numba while this process loads the rest.
        with Workers() as workers:
            from ..harness.run import runner
            from ..results.export import publish  # noqa: F401
            from .display import progress

            with progress():
                settings = plan(flags | {"command_line": ["cbench", *sys.argv[1:]]})
                workers.move_to(settings.directory)
                folder = runner.start(settings, out, workers)
    present(folder.shown, as_json, verbose)


def advise(command: str, question: Callable[..., Any], flags: dict[str, Any]) -> None:
    from ..harness.advice.entry import run_advice
    from ..harness.run.plan import make_source
    from .display import progress

    as_json, out, scenario, n = (flags.pop(name) for name in ("as_json", "out", "scenario", "n"))
    verbose = flags.pop("verbose")
    with progress():
        source = make_source(command, scenario or "uniform", n, **take_scene_flags(flags))
        flags["command_line"] = ["cbench", *sys.argv[1:]]
        folder = run_advice(command, question, source, out, flags)
    present(folder, as_json, verbose)


def present(folder: Path, as_json: bool, verbose: bool) -> None:
    """Print a stored run's tables, write its report files, and exit with 1 if the run failed."""
    from ..results.analysis.outcome import Outcome
    from ..results.export import terminal
    from ..results.export.publish import publish
    from ..results.tables.brief import brief_of
    from ..results.tables.run import tables_of
    from ..results.text.notices import notices_of
    from ..results.text.verdict import verdict_of
    from .display import print_json, show_notices

    outcome = Outcome(folder)
    if outcome.run.settings.title and not as_json:
        terminal.say(outcome.run.settings.title, "heading")
    if as_json:
        print_json(outcome.export())
    elif verbose:
        verdict = verdict_of(outcome) if len(outcome.rows) > 1 else []
        terminal.show_all([*tables_of(outcome), *verdict])
    else:
        terminal.show_all(brief_of(outcome))
    show_notices(notices_of(outcome), sys.stderr if as_json else None)
    names = [path.name for path in publish(outcome) if path.suffix != ".svg"]
    if as_json or verbose:
        terminal.say(f"Results: {folder} ({', '.join(['report.html', *names])})", "", sys.stderr)
    else:
        terminal.say(f"Results: {folder} (open report.html, or add --verbose)", "", sys.stderr)
    sys.exit(1 if outcome.failed else 0)
