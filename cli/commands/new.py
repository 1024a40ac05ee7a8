from pathlib import Path

import click

from .. import options

_STARTERS = Path(__file__).parent.parent / "starters"
# For each language: its starter, how to build it, and its spec. {file} and {stem} are filled in.
LANGUAGES = {
    "python": ("mine.py", None, "{file}"),
    "js": ("mine.js", None, "exec:node {file}"),
    "java": ("Mine.java", None, "exec:java {file}"),
    "csharp": ("Mine.cs", "mcs -optimize {file}", "exec:mono {stem}.exe"),
    "cpp": ("mine.cpp", "g++ -O3 -o {stem} {file}", "exec:{program}"),
}
ENGINES = {
    "godot": ("recorder.gd", "Add it under Project Settings > Autoload, then play and quit."),
    "love": ("recorder.lua", "Its first lines show the three calls to add to your game."),
    "js": ("recorder.mjs", "Its first lines show the three calls to add to your game."),
}
_target = click.argument("file", required=False, type=options.PATH)


@click.group()
def new() -> None:
    """Write a strategy, a scenario or a recorder to start from."""


def _copy(starter: str, file: Path | None, force: bool) -> Path:
    file, ending = file or Path(starter), Path(starter).suffix
    file = file / starter if file.is_dir() else file
    file = file if file.suffix else file.with_suffix(ending)
    if file.suffix.lower() not in (ending, {".yaml": ".yml", ".mjs": ".js"}.get(ending)):
        raise click.UsageError(f"{file}: this starter's name ends in {ending}. Rename it.")
    options.refuse_existing(file, force)
    file.write_bytes((_STARTERS / starter).read_bytes())
    return file


@new.command(epilog="\b\nExample:\n  cbench new strategy --lang js\n")
@_target
@click.option("--lang", type=click.Choice(list(LANGUAGES)), help="Default: by FILE, or python.")
@options.force
def strategy(file: Path | None, lang: str | None, force: bool) -> None:
    """Write a strategy: sweep and prune, to replace with your own."""
    from shlex import quote

    from ...core.shell import command_line
    from ...results.export.terminal import say

    by_ending = {Path(starter).suffix: name for name, (starter, _, _) in LANGUAGES.items()}
    starter, build, spec = LANGUAGES[lang or by_ending.get(file.suffix if file else "", "python")]
    file = _copy(starter, file, force)
    stem = file.with_suffix("")
    names = {
        "file": str(file),
        "stem": str(stem),
        "program": f"./{stem}" if not stem.root else str(stem),
    }
    quoted = {key: quote(name) for key, name in names.items()}
    spec = command_line([spec.format(**quoted if spec.startswith("exec:") else names)])
    steps = [command_line(word.format(**names) for word in build.split())] if build else []
    steps += [f"cbench check {spec}", f"cbench compare --strategy grid --strategy {spec} --n 1k"]
    say("\n  ".join([f"Wrote {file}. Next:", *steps]))


@new.command(epilog="\b\nExample:\n  cbench new scenario\n")
@_target
@options.force
def scenario(file: Path | None, force: bool) -> None:
    """Write a commented scenario file."""
    from ...core.shell import command_line
    from ...results.export.terminal import say

    file = _copy("scenario.yaml", file, force)
    say(f"Wrote {file}. Next:\n  cbench run --scenario {command_line([str(file)])}")


@new.command(epilog="\b\nExample:\n  cbench new recorder --engine love\n")
@_target
@click.option("--engine", type=click.Choice(list(ENGINES), case_sensitive=False), required=True)
@options.force
def recorder(file: Path | None, engine: str, force: bool) -> None:
    """Write a script that records a running game to a file that cbench reads."""
    from ...results.export.terminal import say

    starter, how = ENGINES[engine]
    say(f"Wrote {_copy(starter, file, force)}. {how}")
