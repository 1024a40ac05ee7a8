"""Every cbench command and Python example in the docs and in --help is run."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import click
import numpy as np
import pytest
from click.testing import CliRunner
from helpers import ROOT, stored_run

from cbench.check import generated
from cbench.cli.main import main
from cbench.harness.advice import capacity, recommending, search_space, tuning
from cbench.harness.run import plan
from cbench.scenarios.recording.archive import write_recording
from cbench.scenarios.scene import Options
from cbench.scenarios.source import open_scene

PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
PAGES = {path.name: path.read_text("utf-8") for path in PATHS if path.parent.name != "reference"}
SHORTER = {
    "run": "--repeats 1 --frames 2",
    "compare": "--repeats 1 --frames 2",
    "show": "--frames 2",
}
SHORTER |= dict.fromkeys(("tune", "recommend"), "--repeats 1 --frames 2 --n 50")


def help_texts(command):
    yield command.epilog or ""
    for below in getattr(command, "commands", {}).values():
        yield from help_texts(below)


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands_in(text):
    shell = "\n".join(blocks(text, "sh")) if "```" in text else text
    lines = re.findall(r"(?m)^ *(cbench [^|\n]*)$", shell)
    return lines + re.findall(r"\| `(cbench (?!1)[^`]*)` \|\n", text)


SCRIPTS = {name: found for name, text in PAGES.items() if (found := commands_in(text))}
SCRIPTS["--help"] = [line for text in help_texts(main) for line in commands_in(text)]


@pytest.fixture
def users_files(write, monkeypatch, briefly):
    """What the docs take for granted; and shorter searches, as only commands are on trial."""
    whole_grid = search_space.SearchSpace.grid
    monkeypatch.setattr(generated, "MAX_CASES", 20)
    monkeypatch.setattr(plan, "COMPARE_SCENARIOS", plan.COMPARE_SCENARIOS[:1])
    monkeypatch.setattr(
        search_space.SearchSpace, "grid", lambda *given, **more: whole_grid(*given, **more)[:3]
    )
    monkeypatch.setattr(tuning, "GRID_SECONDS", 0)
    monkeypatch.setattr(recommending, "SURVIVORS", 1)
    monkeypatch.setattr(recommending, "PEERS", {})
    monkeypatch.setattr(recommending, "BUILTIN", ["brute", "grid"])
    monkeypatch.setattr(capacity, "MAX_OBJECTS", 5000)
    monkeypatch.setattr(recommending, "CAPACITY_SECONDS", 0)
    shutil.copy(ROOT / "tests/cases/leave-and-return.csv", "my-boxes.csv")
    write_recording(open_scene("uniform", Options(n=200, frames=6)), Path("level.npz"))
    shutil.copytree(ROOT / "examples/pitfalls", "examples/pitfalls")
    shutil.copy("level.npz", "shooter.npz")
    write("detections.txt", "1,-1,0,0,5,5,0.9\n1,-1,2,2,5,5,0.8\n")
    write("suite.yaml", blocks(PAGES["results.md"], "yaml")[0])


@pytest.mark.slow(but="README|guide|wrapping")
@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize("page", SCRIPTS)
def test_commands(page, write):
    lines = list(dict.fromkeys(SCRIPTS[page]))
    if "node" in " ".join(lines) and not shutil.which("node"):
        pytest.skip("Node.js is not installed")
    if "cbench new strategy mine.py" not in lines:
        write("mine.py", (ROOT / "templates/starters/mine.py").read_bytes())
    if page == "--help":
        for folder in ("before", "after", "my-run"):
            stored_run(folder, {("grid", 9): [1, 1.1]})
    for line in lines:
        words = shlex.split(line)[1:]
        words += [] if "--resume" in words else SHORTER.get(words[0], "").split()
        words += ["--repeats", "3"] if "--baseline" in words else []
        words += ["--strategy", "brute"] if words[0] == "warm" and "--strategy" not in words else []
        if words[0] == "compare" and not {"--n", "--suite", "--vary"} & set(words):
            words += ["--n", "40,80"]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == ("Broken" in line), f"{line}\n{result.output}"


@pytest.mark.usefixtures("users_files")
def test_python_and_yaml_examples(write):
    stored_run("my-run", {("grid", 9): [1, 1.1]})
    boxes = np.float32([[0, 0, 1, 1]] * 3)
    given = {"boxes": boxes, "ids": [4, 5, 6], "sprites": boxes[:2], "player": boxes[:1]}
    for text in PAGES.values():
        for code in blocks(text, "python"):
            exec(code, dict(given))
    assert open_scene("shooter.npz").layer_names == ("enemies", "player")
    assert open_scene(write("mix.yaml", blocks(PAGES["scenarios.md"], "yaml")[0])).n == 503


def test_the_pygame_example_runs():
    pytest.importorskip("pygame")
    demo, headless = ROOT / "examples/pygame_demo.py", os.environ | {"SDL_VIDEODRIVER": "dummy"}
    printed = subprocess.check_output([sys.executable, demo, "3"], env=headless, text=True)
    assert re.search(r"\d{3} pairs in", printed)


def test_the_shooter_scores_alike_with_either_set_of_calls():
    command = [sys.executable, ROOT / "examples/shooter.py", "--frames", "15"]
    headless = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    printed = (
        subprocess.check_output([*command, *flag], env=headless, text=True)
        for flag in ([], ["--fast"])
    )
    slow, fast = (re.findall(r"Score (\d+)", text) for text in printed)
    assert slow == fast != ["0"]


def test_no_place_for_a_figure_or_an_output_is_empty():
    assert [name for name, text in PAGES.items() if "-->\n<!-- end" in text] == []


def test_ci_runs_the_readmes_two_commands():
    script = (ROOT / ".ci/run").read_text()
    assert all(line in script for line in blocks(PAGES["README.md"], "sh")[0].splitlines())


def anchors_of(path):
    headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for path in [*PATHS, ROOT / "CHANGELOG.md"]:
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            target = path.parent / name if name else path
            assert target.exists(), (path.name, name)
            assert not anchor or anchor in anchors_of(target), (path.name, name, anchor)


def test_the_reference_pages_are_those_of_the_code():
    folder = ROOT / "docs/reference"
    for name, make in runpy.run_path(str(folder / "generate.py"))["PAGES"].items():
        assert (folder / name).read_text("utf-8") == make(), "Run docs/reference/generate.py."


def test_the_changelog_opens_with_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[0] == version


def test_one_flag_means_one_thing():
    kinds = {}
    for command in main.commands.values():
        for option in (p for p in command.params if isinstance(p, click.Option)):
            meaning = option.name, option.type.name, option.is_flag
            assert kinds.setdefault(option.opts[-1], meaning) == meaning
