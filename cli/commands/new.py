import shutil
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import click

from ...templates import PROTOCOL, RECORDERS, STARTERS
from .. import options
from ..toolchains import Command, build_and_run, compile_object, setup_commands, spec_of


class Starter(NamedTuple):
    file: str
    protocol: str | None = None  # This file implements the protocol. Users never edit it.


LANGUAGES = {
    "python": Starter("mine.py"),
    "js": Starter("mine.js", "cbench_protocol.mjs"),
    "lua": Starter("mine.lua", "cbench_protocol.lua"),
    "java": Starter("Mine.java", "CbenchProtocol.java"),
    "csharp": Starter("Mine.cs", "CbenchProtocol.cs"),
    "cpp": Starter("mine.cpp", "cbench_protocol.hpp"),
}


class LibraryForm(NamedTuple):
    required_files: str  # This names, for a message, the files that a game needs.
    # `example` and `adapter` each list the sources of a program, with the main one first.
    example: list[str]
    adapter: list[str]


LIBRARIES = {
    "cpp": LibraryForm(
        "cbench.h and cbench.cpp",
        ["example.cpp"],
        ["check/adapter.cpp"],
    ),
    "csharp": LibraryForm(
        "Cbench.cs, Cbench.props and {shared}",
        ["Example.cs", "Cbench.cs"],
        ["check/Adapter.cs", "check/CbenchProtocol.cs", "Cbench.cs"],
    ),
    "js": LibraryForm(
        "cbench.mjs, cbench.wasm.mjs and, for types, cbench.d.mts",
        ["example.mjs"],
        ["check/adapter.mjs"],
    ),
    "lua": LibraryForm("cbench.lua and {shared}", ["main.lua"], ["check/adapter.lua"]),
}
_RECORDER_USAGE = "Its first lines show the three calls to add to your game."
ENGINES = {
    "godot": (
        "recorder.gd",
        "Add it under Project Settings > Autoload, then play and close its window.",
    ),
    "love": ("recorder.lua", _RECORDER_USAGE),
    "js": ("recorder.mjs", _RECORDER_USAGE),
    "cpp": ("recorder.hpp", _RECORDER_USAGE),
    "unity": ("CbenchRecorder.cs", "Add it to any object of your scene, then play and stop."),
}
_ALTERNATIVE_SUFFIXES = {".yaml": [".yml"], ".mjs": [".js"], ".js": [".mjs"], ".hpp": [".h"]}
_file_argument = click.argument("file", required=False, type=options.PATH)


@click.group()
def new() -> None:
    """Write a strategy, scenario or recorder to start from, or a copy of libcbench."""


def _output_path(starter: str, file: Path | None, force: bool) -> Path:
    file, suffix = file or Path(starter), Path(starter).suffix
    file = file / starter if file.is_dir() else file
    file = file if file.suffix else file.with_suffix(suffix)
    if file.suffix.lower() not in (suffix, *_ALTERNATIVE_SUFFIXES.get(suffix, [])):
        raise click.UsageError(f"{file}: this starter's name ends in {suffix}. Rename it.")
    options.refuse_existing(file, force)
    return file


def _copy(template: Path, file: Path | None, force: bool) -> Path:
    file = _output_path(template.name, file, force)
    file.write_bytes(template.read_bytes())
    return file


def _copy_protocol(name: str, strategy_file: Path, force: bool) -> Path:
    """Copy the protocol file unless it is there already. Strategies in one folder share it."""
    file, text = strategy_file.with_name(name), (PROTOCOL / name).read_bytes()
    if file == strategy_file:
        raise click.UsageError(f"{file} is the name of the protocol's own file. Give another.")
    if not file.is_file() or file.read_bytes() != text:
        _copy(PROTOCOL / name, file, force)
    return file


def _language_of(file: Path | None) -> str:
    by_suffix = {Path(starter.file).suffix: name for name, starter in LANGUAGES.items()}
    return (by_suffix | {".mjs": "js"}).get(file.suffix if file else "", "python")


@new.command(epilog="\b\nExample:\n  cbench new strategy --lang js\n")
@_file_argument
@click.option("--lang", type=click.Choice(list(LANGUAGES)), help="Default: by FILE, or python.")
@options.force
def strategy(file: Path | None, lang: str | None, force: bool) -> None:
    """Write a small working strategy, to replace with your own.

    Outside Python, a second file speaks the protocol for it, and is never edited.
    """
    from ...core.shell import command_line
    from ...results.export.terminal import say

    language = lang or _language_of(file)
    starter = LANGUAGES[language]
    file = _output_path(starter.file, file, force)
    steps, spec, wrote = [], str(file), str(file)
    if starter.protocol:
        protocol = _copy_protocol(starter.protocol, file, force)
        steps, run = build_and_run(language, file.with_suffix(""), file, protocol)
        spec, wrote = spec_of(run), f"{file}, which is yours to edit, and {protocol}"
    _copy(STARTERS / starter.file, file, force)
    steps = [*setup_commands(language), *steps, ["cbench", "check", spec]]
    steps.append(["cbench", "compare", "--strategy", "grid", "--strategy", spec, "--n", "1k"])
    say("\n  ".join([f"Wrote {wrote}. Next:", *map(command_line, steps)]))


@new.command(epilog="\b\nExample:\n  cbench new library libs/cbench --lang cpp --dims 2\n")
@click.argument("folder", type=options.PATH)
@click.option("--lang", type=click.Choice(list(LIBRARIES), case_sensitive=False), required=True)
@click.option("--dims", type=click.IntRange(2, 3), help="2 leaves out 3D, for a smaller library.")
@click.option(
    "--system",
    "systems",
    type=click.Choice(["windows", "macos", "linux", "all"], case_sensitive=False),
    multiple=True,
    help="For csharp and lua: build the native library for your players' system. Repeatable.",
)
@options.force
def library(
    folder: Path, lang: str, dims: int | None, systems: tuple[str, ...], force: bool
) -> None:
    """Write libcbench, the library behind `auto`, in a form that drops into your project.

    It comes with its licence and an example. For js, and for each --system, Zig compiles it first,
    which takes up to a minute.
    """
    from ...core.shell import command_line
    from ...libcbench.forms.files import files_of
    from ...libcbench.forms.native import FILE_NAMES
    from ...results.export.terminal import say

    protocol, form = LANGUAGES[lang].protocol, LIBRARIES[lang]
    is_native = "{shared}" in form.required_files
    if systems and not is_native:
        raise click.UsageError(f"the {lang} form suits every system. Leave out --system.")
    files = files_of(lang, dims == 2, list(FILE_NAMES) if "all" in systems else systems)
    files[f"check/{protocol}"] = (PROTOCOL / str(protocol)).read_bytes
    for name in files:
        if (folder / name).exists():
            options.refuse_existing(folder / name, force)
    contents = {folder / name: make() for name, make in files.items()}
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        # A running game may have the library mapped, so the file is replaced and not overwritten.
        path.unlink(missing_ok=True)
        path.write_bytes(content)
    shared = " or ".join(name for name in FILE_NAMES.values() if name in files)
    say(f"Wrote {folder}. Your game needs {form.required_files.format(shared=shared)}.")
    if is_native and not systems:
        say("That library is for this machine. For your players', add --system all.")
    if lang == "csharp":
        props = quoteattr((folder / "Cbench.props").as_posix())
        say(f"In a .NET project, add this line to the .csproj: <Import Project={props} />")
    setup, objects = [["cd", str(folder)], *setup_commands(lang)], []
    if lang == "cpp":  # The library is slow to compile, so both programs share its object file.
        command, object_file = compile_object("cbench.cpp")
        setup, objects = [*setup, command], [object_file]
    steps, run = _commands_for(lang, [*form.example, *objects])
    steps = [*setup, *steps, ["love", "."] if lang == "lua" else run]
    say("\n  ".join(["To run the example:", *map(command_line, steps)]))
    steps, run = _commands_for(lang, [*form.adapter, *objects])
    steps.append(["cbench", "check", spec_of(run)])
    say("\n  ".join(["To check this copy:", *map(command_line, steps)]))


def _commands_for(lang: str, sources: list[str]) -> tuple[list[Command], Command]:
    """Return the commands that build one of a form's programs, and the one that runs it."""
    main = Path(sources[0])
    if lang == "csharp" and shutil.which("dotnet"):
        output = f"bin/{main.stem}"
        build = ["dotnet", "build", "-c", "Release", "-o", output, f"-p:Sources={main.parent}"]
        return [build], ["dotnet", f"{output}/Example.dll"]
    return build_and_run(lang, Path(main.stem), *sources)


@new.command(epilog="\b\nExample:\n  cbench new scenario\n")
@_file_argument
@options.force
def scenario(file: Path | None, force: bool) -> None:
    """Write a commented scenario file."""
    from ...core.shell import command_line
    from ...results.export.terminal import say

    file = _copy(STARTERS / "scenario.yaml", file, force)
    say(f"Wrote {file}. Next:\n  cbench run --scenario {command_line([str(file)])}")


@new.command(epilog="\b\nExample:\n  cbench new recorder --engine love\n")
@_file_argument
@click.option("--engine", type=click.Choice(list(ENGINES), case_sensitive=False), required=True)
@options.force
def recorder(file: Path | None, engine: str, force: bool) -> None:
    """Write a script that records a running game to a file that cbench reads."""
    from ...results.export.terminal import say

    starter, instructions = ENGINES[engine]
    say(f"Wrote {_copy(RECORDERS / starter, file, force)}. {instructions}")
