import click

from .. import options


@click.command(
    epilog="""\b
Examples:
  cbench warm --strategy brute --dtype float64
"""
)
@options.strategy("auto", many=True)
@click.option("--dims", type=click.IntRange(2, 3), default=2, metavar="2|3", help="Default: 2.")
@click.option("--dtype", type=click.Choice(["float32", "float64"]), help="Default: both.")
def warm(strategy: list[str], dims: int, dtype: str | None) -> None:
    """Precompile a classic strategy, so that a game does not wait for it.

    Its kernels are cached for this machine and this installation of cbench. auto, strips and
    sleeping need no warming.
    """
    from ...core.progress import watcher
    from ...game import warm_up
    from ...results.export.terminal import say
    from ..display import progress

    precisions = [dtype] if dtype else ["float64", "float32"]
    for spec in strategy or ["auto"]:
        for precision in precisions:
            label, last_share = f"{spec}, {dims}D {precision}", [0.0]
            with progress(), watcher().task(f"Compiling {label}", 1) as advance:

                def report(share: float, last_share: list[float] = last_share) -> None:
                    advance(share - last_share[0])
                    last_share[0] = share

                warm_up.warm(report, spec, dims, precision)
            say(f"{label}: ready.")
