"""The `cbench` command."""

import io
import os
import signal
import sys
import threading
from pathlib import Path
from typing import Any

import click

from .commands import (
    check,
    compare,
    completion,
    diff,
    inspect,
    listing,
    new,
    pairs,
    recommend,
    record,
    report,
    run,
    show,
    tune,
    warm,
)

SECTIONS = {
    "Which broadphase suits my scene?": [recommend.recommend, compare.compare, run.run],
    "With which settings, and why?": [tune.tune, show.show],
    "Is mine right?": [check.check, pairs.pairs, new.new],
    "What is in my scene?": [inspect.inspect, record.record],
    "How do I use the answer in my game?": [warm.warm],
    "What did I measure, and has it changed?": [report.report, diff.diff],
    "What else is there?": [listing.listing, completion.completion],
}


class Cbench(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for question, commands in SECTIONS.items():
            formatter.write(f"\n{question}\n")
            with formatter.indentation():
                rows = [(f"{c.name:{width}}", c.get_short_help_str(66)) for c in commands]
                formatter.write_dl(rows)

    def main(self, *arguments: Any, **keywords: Any) -> Any:
        # Python sets a standard stream to None if it was closed before the process started.
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:
                setattr(sys, name, Path(os.devnull).open(mode))  # noqa: SIM115
        return super().main(*arguments, **keywords)

    def invoke(self, ctx: click.Context) -> Any:
        """Report errors that the user can fix as one line and an exit code, with no traceback."""
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # On Windows a pipe would get the system's code page, which lacks most characters.
                is_chosen = sys.platform != "win32" or "PYTHONIOENCODING" in os.environ
                stream.reconfigure(
                    encoding=None if is_chosen else "utf-8", errors="backslashreplace"
                )
        if threading.current_thread() is threading.main_thread():
            # Both signals raise KeyboardInterrupt, so that clean-up runs for either.
            for signal_number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(signal_number, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as error:
            _fail(ctx, str(error) or "Interrupted.", 130)
        except OSError as error:
            from ..core.shell import is_closed_pipe
            from ..results.export.terminal import mute

            if is_closed_pipe(error):
                mute(sys.stdout)
                ctx.exit(0)
            where = f"{error.filename}: " if error.filename else ""
            _fail(ctx, f"Error: {where}{error.strerror or error}", 2)
        except (ValueError, RuntimeError) as error:
            from ..core.errors import InputError, StrategyFault

            if isinstance(error, StrategyFault):
                _fail(ctx, str(error), 1)
            if not isinstance(error, InputError):
                raise
            _fail(ctx, f"Error: {error}", 2)


def _fail(ctx: click.Context, message: str, code: int) -> None:
    from ..core.text import printable

    click.echo(printable(message), err=True)
    ctx.exit(code)


@click.group(
    "cbench",
    cls=Cbench,
    commands=[command for commands in SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  cbench run --strategy quadtree --n 5000
  cbench compare
  cbench recommend --scenario my-boxes.csv

\b
Exit codes: 0 success; 1 a wrong or crashed strategy, or a regression; 2 bad input.
""",
)
@click.version_option(package_name="collision-bench", message="cbench %(version)s")
def main() -> None:
    """Measure collision broadphases: which of many moving boxes overlap, and how fast."""
