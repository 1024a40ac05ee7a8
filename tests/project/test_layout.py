"""Which way imports run, and what a module keeps to itself."""

import ast
import graphlib
import re
import subprocess
import sys
from collections import Counter
from importlib.util import resolve_name

import pytest
from helpers import ROOT

MAY_IMPORT = {
    "check": "harness results scenarios strategies core",
    "cli": "check harness game results scenarios strategies libcbench templates core",
    "harness": "game results scenarios strategies core",
    "results": "core",
    "scenarios": "core",
    "game": "strategies core",
    "strategies": "core",
    "libcbench": "core",
    "templates": "",
    "core": "",
}
# A folder may import only those of its neighbours that are listed before it.
SUB_FOLDERS = {
    "cli": "commands",
    "game": "pyinstaller",
    "harness": "verify workloads workers run advice commands",
    "check": "cases trials shrinking causes",
    "harness.workers": "child",
    "harness.workloads": "kinds",
    "libcbench": "forms",
    "results": "store analysis text tables figures export",
    "scenarios": "generator recording readers",
    "scenarios.readers": "particles tables tiled",
    "strategies.foreign": "python",
    "strategies": "kernel derived foreign peers bvh quadtree",
}
PATHS = [
    path
    for top in MAY_IMPORT
    for path in (ROOT / top).rglob("*")
    if path.suffix in (".py", ".pyi") and not {"starters", "packaging"} & set(path.parts)
]
NAMED_TUPLES_AND_NUMBA = {"_replace", "_make", "_asdict", "_fields", "_getvalue", "_exit"}


def name_of(path):
    return ".".join(["cbench", *path.relative_to(ROOT).with_suffix("").parts])


MODULES = {name_of(p).removesuffix(".__init__"): p for p in PATHS}
NODES = {name: list(ast.walk(ast.parse(path.read_bytes()))) for name, path in MODULES.items()}


def imports_of(name):
    package, found = name_of(MODULES[name]).rpartition(".")[0], set()
    for node in NODES[name]:
        if isinstance(node, ast.ImportFrom) and node.level:
            module = resolve_name("." * node.level + (node.module or ""), package)
            below = (f"{module}.{alias.name}" for alias in node.names)
            found |= {each if each in MODULES else module for each in below}
    return found


IMPORTS = {name: imports_of(name) for name in MODULES}
# `cbench.harness.replay` is a stable name for a part of `check`, which it imports when called.
IMPORTS["cbench.harness"].remove("cbench.check.search")


def test_imports_run_downward():
    for name, imported in IMPORTS.items():
        top = name.split(".")[1]
        for other in imported:
            assert other.split(".")[1] in (top, *MAY_IMPORT[top].split()), (name, other)


def test_what_cython_includes_and_imports_runs_downward():
    sources = [path for top in MAY_IMPORT for path in (ROOT / top).rglob("*.p[xy][ix]")]
    assert len(sources) > 10
    for path in sources:
        top, text = path.relative_to(ROOT).parts[0], path.read_text("utf-8")
        included = [(path.parent / name).resolve() for name in re.findall(r'include "(.*)"', text)]
        used = {each.relative_to(ROOT).parts[0] for each in included}
        used |= set(re.findall(r"from \.\.(\w+)", text)) & set(MAY_IMPORT)
        assert used <= {top, *MAY_IMPORT[top].split()}, path


def test_every_sub_folder_has_a_place_in_the_order():
    for path in PATHS:
        *above, folder = path.parent.relative_to(ROOT).parts
        if above:
            assert folder in SUB_FOLDERS.get(".".join(above), "").split(), path


@pytest.mark.parametrize("parent", SUB_FOLDERS)
def test_imports_run_one_way_between_sub_folders(parent):
    places = {}
    for place, folder in enumerate(SUB_FOLDERS[parent].split()):
        for name in MODULES:
            if f"{name}.".startswith(f"cbench.{parent}.{folder}."):
                places[name] = place
    for name, place in places.items():
        for other in IMPORTS[name] & places.keys():
            assert places[other] <= place, (name, other)


def test_what_strategies_declare_loads_no_numba():
    code = (
        "import sys, cbench.strategies\n"
        "from cbench.core.frame import layers_matter\n"
        "from cbench.core.strategy import EXACT, THREADS\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-P", "-c", code], check=True)


def test_there_is_no_circle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_all_imports_of_cbench_are_relative():
    """The kernels' cache follows relative imports alone."""
    for name, nodes in NODES.items():
        modules = [n.module for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
        modules += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
        assert not [module for module in modules if module.startswith("cbench")], name


def test_no_private_member_is_shared_between_modules():
    for name, nodes in NODES.items():
        own = {getattr(n, "name", None) for n in nodes if not isinstance(n, ast.alias)}
        stored = [n for n in nodes if isinstance(getattr(n, "ctx", None), ast.Store)]
        own |= {getattr(n, "attr", None) or getattr(n, "id", None) for n in stored}
        used = {n.attr for n in nodes if isinstance(n, ast.Attribute)}
        used |= {n.name for n in nodes if isinstance(n, ast.alias)}
        private = {word for word in used if word.startswith("_") and not word.endswith("__")}
        assert private - own - NAMED_TUPLES_AND_NUMBA == set(), name


@pytest.mark.parametrize("folder", sorted({p.parent.relative_to(ROOT).as_posix() for p in PATHS}))
def test_a_folder_can_be_taken_in_at_a_glance(folder):
    assert len(list((ROOT / folder).glob("[!_]*.py"))) <= 14 + (folder == "cli/commands")


def test_no_two_classes_share_a_name():
    folders = [*MAY_IMPORT, "benchmarks/speed", "benchmarks/contestants"]
    files = [
        p for top in folders for p in (ROOT / top).rglob("*") if p.suffix in (".py", ".pyx", ".pxi")
    ]
    pattern = re.compile(r"^(?:cdef )?class _?(\w+)", re.MULTILINE)
    names = Counter(name for path in files for name in pattern.findall(path.read_text("utf-8")))
    assert [name for name, count in names.items() if count > 1] == []
