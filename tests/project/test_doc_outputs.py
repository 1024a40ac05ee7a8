"""What the docs show a command printing is what it prints, apart from what depends on timing."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import CBENCH, ROOT, needs

EXAMPLE = re.compile(r"```sh\n([^`]*)```\n\n<!-- output ([\w-]+) -->\n```text\n(.*?)```", re.DOTALL)
EXAMPLES = {
    name: (commands.splitlines(), shown)
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    for commands, name, shown in EXAMPLE.findall(page.read_text("utf-8"))
}
# A ranking's row has a name, its times and memory, two counts, and how it stands.
RANKED = re.compile(r"(\S+) .* [kMG]B +(\S+ +\S+) .*")
MEASURED = re.compile(r"[\d.,]+(?= ms|% of a)|(?<=interval )[\d.]+ to [\d.]+|(?<=differ by )\S+")
# These lines exist, or not, by who won and how surely.
ORDER = re.compile(r"×|\btie\b|cannot tell|noisy|n = [\d,]+: [a-z]\S*$|against brute force$")


def facts(text):
    """Each line without its times. A line that was wrapped is joined first."""
    found = set()
    for line in re.sub(r"(?<=interval)\n +", " ", text).splitlines():
        if row := RANKED.fullmatch(line):
            found.add(" ".join([row[1], *row[2].split()]))
        elif line.strip() and not ORDER.search(line):
            found.add(" ".join(MEASURED.sub("#", line).split()))
    return found


def printed_by(line):
    program, *words = shlex.split(line)
    command = [*(CBENCH if program == "cbench" else [sys.executable]), *words]
    quiet = os.environ | {"SDL_VIDEODRIVER": "dummy", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    return subprocess.run(command, env=quiet, capture_output=True, encoding="utf-8", check=False)


def test_times_are_masked_and_counts_are_not():
    shown = "grid  0.08  0.07 to 0.09  0.1  0.2  0.7 MB  601  11.2k  fastest\n9 pairs in 0.2 ms"
    assert facts(shown) == {"grid 601 11.2k", "9 pairs in # ms"}


@pytest.mark.slow(but="inspect|way")
@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_the_page_shows(name):
    commands, shown = EXAMPLES[name]
    shutil.copytree(ROOT / "examples", "examples")
    if name == "js":
        needs("node")
    if name == "advice":  # Which strategy wins varies. The scene's layers and rules do not.
        commands = [*EXAMPLES["slow"][0], *commands]
        shown = shown[shown.index("Next, in Python") : shown.index("      strategy=")]
    printed = "".join(printed_by(line).stdout for line in commands)
    if name == "nearest":  # A tree's count of tests depends on the width of the vectors.
        shown = re.sub(r"(?m)^auto .*$", "", shown)
    assert facts(shown)
    assert facts(shown) - facts(printed.replace("\\", "/")) == set(), printed
