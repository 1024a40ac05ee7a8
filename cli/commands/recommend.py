from typing import Any

import click

from .. import options
from ..racing import advise


@click.command(
    epilog="""\b
Examples:
  cbench recommend --scenario my-boxes.csv
  cbench recommend --scenario tile-map --budget 2ms
"""
)
@options.scenario("uniform")
@options.size()
@options.strategy("none", many=True, help_prefix="Yours, to race beside the built-ins: ")
@click.option(
    "--lang",
    type=click.Choice(["python", "cpp", "csharp", "js", "lua"], case_sensitive=False),
    default="python",
    help="The language of the lines to paste. Default: python.",
)
@options.scene
@options.advice
def recommend(strategy: list[str], lang: str, **flags: Any) -> None:
    """Find the best strategy and settings for a scene, and say why.

    Races every strategy, tunes the leaders, and confirms the winner on frames that it was not tuned
    on. It takes about a minute, and a minute or two more the first time, to compile.
    """
    from ...harness.advice import recommending

    advise("recommend", lambda stages: recommending.recommend(strategy, lang, stages), flags)
