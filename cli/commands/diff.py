import sys
from pathlib import Path

import click

from .. import options


@click.command(
    epilog="""\b
Examples:
  cbench diff before after --fail-above 10%
  cbench diff before after --metric tests --markdown
"""
)
@click.argument("old", type=options.PATH)
@click.argument("new", type=options.PATH)
@options.fail_above
@click.option(
    "--metric",
    type=click.Choice(["time", "tests"]),
    default="time",
    help="Gate on time (the default), or on the count of box tests, which no noise affects.",
)
@click.option("--markdown", is_flag=True, help="Print Markdown, for a pull request.")
@options.as_json
def diff(
    old: Path, new: Path, fail_above: float | None, metric: str, markdown: bool, as_json: bool
) -> None:
    """Compare two runs, and exit 1 on a regression.

    A regression is a slowdown that is both past --fail-above and significant, or a row that is no
    longer ok.
    """
    from ...results.analysis.diff import Diff
    from ...results.analysis.outcome import Outcome
    from ...results.export import terminal
    from ...results.export.markdown import bullet, to_markdown
    from ...results.store.records import FAIL_ABOVE
    from ...results.tables.diff import diff_table
    from ..display import print_json, show_notices

    if markdown and as_json:
        raise click.UsageError("give --markdown or --json, not both.")
    changes = Diff(
        Outcome(old), Outcome(new), FAIL_ABOVE if fail_above is None else fail_above, metric
    )
    if as_json:
        print_json(changes.export())
    elif markdown:
        parts = [to_markdown(diff_table(changes)), *(bullet(each.text) for each in changes.notices)]
        terminal.write_plain("\n".join(parts).strip())
    else:
        terminal.show(diff_table(changes))
    show_notices(changes.notices)
    sys.exit(0 if changes.ok else 1)
