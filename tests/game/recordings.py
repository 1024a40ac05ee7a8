"""Reading what a game printed, and what cbench finds by the command that its recorder printed."""

import csv
import shlex
from pathlib import Path

from cbench.cli.main import main
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

GAMES = Path(__file__).parent / "engines"


def tagged(lines, tag):
    """The other words of each line that begins with this one."""
    return [line.split()[1:] for line in lines if line.startswith(f"{tag} ")]


def engines_pairs(lines):
    return set(map(frozenset, tagged(lines, "PAIR")))


def commands(lines):
    """The file and the options of each printed command."""
    return [shlex.split(line)[3:] for line in lines if line.startswith("cbench recommend --scen")]


def world_of(command):
    """The world's box and the axes that wrap, as `recommend` reads them."""
    given = main.commands["recommend"].make_context("recommend", ["--scenario", *command]).params
    frame = next(open_scene(command[0], Options(wrap=given["wrap"], world=given["world"])).frames())
    return frame.world.tolist(), frame.wrap


def last_pairs(cbench, command):
    """`recommend` must take the options. `pairs` reads the scene as it does, and runs no race."""
    main.commands["recommend"].make_context("recommend", ["--scenario", *command])
    rows = list(csv.reader(cbench("pairs", *command).out.splitlines()[1:]))
    return {frozenset(row[1:]) for row in rows if row[0] == rows[-1][0]}
