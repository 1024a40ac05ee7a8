import click
from click.shell_completion import get_completion_class


@click.command(
    epilog="""\b
Put the line for your shell in its start-up file:
  eval "$(cbench completion bash)"
  eval "$(cbench completion zsh)"
  cbench completion fish | source
"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that lets a shell complete commands and names."""
    completion_class = get_completion_class(shell)
    assert completion_class is not None
    click.echo(completion_class(ctx.find_root().command, {}, "cbench", "_CBENCH_COMPLETE").source())
