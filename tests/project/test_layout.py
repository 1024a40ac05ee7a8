"""Which way imports run, and what a module keeps to itself."""

import ast
import graphlib
from importlib.util import resolve_name

import pytest
from helpers import ROOT

MAY_IMPORT = {
    "cli": "harness game results scenarios strategies core",
    "harness": "game results scenarios strategies core",
    "results": "core",
    "scenarios": "core",
    "game": "strategies core",
    "strategies": "core",
    "core": "",
}
RESULTS_ORDER = ["store", "analysis", "tables", "figures", "export"]
PATHS = [p for top in MAY_IMPORT for p in (ROOT / top).rglob("*.py") if "starters" not in p.parts]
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


def test_imports_run_downward():
    for name, imported in IMPORTS.items():
        top, *below = name.split(".")[1:]
        for other in imported:
            other_top, *other_below = other.split(".")[1:]
            assert other_top in (top, *MAY_IMPORT[top].split()), (name, other)
            if top == other_top == "results" and below:
                assert RESULTS_ORDER.index(other_below[0]) <= RESULTS_ORDER.index(below[0]), (
                    name,
                    other,
                )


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


@pytest.mark.parametrize("folder", sorted({str(p.parent.relative_to(ROOT)) for p in PATHS}))
def test_a_folder_can_be_taken_in_at_a_glance(folder):
    assert len(list((ROOT / folder).glob("[!_]*.py"))) <= 14 + (folder == "cli/commands")
