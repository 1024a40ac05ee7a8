"""How many mechanical faults `cbench check` catches. Needs the package cosmic-ray.

An argument, `mutants` or `stateful-mutants`, names the one table to measure.
"""

import itertools
import re
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names
from ruamel.yaml import YAML

from cbench.check.coverage import initial_coverage
from cbench.check.generated import GeneratedSearch
from cbench.check.search import Request, check, load_reference
from cbench.check.trials.tester import Tester
from cbench.harness.workers.call import JobFailed
from cbench.harness.workers.pool import Workers
from cbench.results.store.counterexample import Verdict

from ..common import publish

SOURCES = Path(__file__).parent / "mutants"
# Each file that is mutated, and the strategy that is then checked.
SUBJECTS = {"grid": "grid", "tree": "tree", "sweep": "sweep", "shapes": "tree"}
STATEFUL = {name: name for name in ("skin", "fattened", "sleeping")}
TABLES = {"mutants": SUBJECTS, "stateful-mutants": STATEFUL}
TIMEOUT = 1  # in seconds
COLUMNS = ["set aside", "wrong", "crash", "hang", "not caught"]
# These operators change one token, as a person's slip could. Most others crash at once.
OPERATORS = re.compile(
    r"Binary\w+_(Add_Sub|Sub_Add|Mul_Div|Div_Mul)$|Delete_(USub|Not)|AddNot|NumberReplacer"
    r"|Comparison\w+_(Lt_(LtE|Gt)|LtE_(Lt|GtE)|Gt_(GtE|Lt)|GtE_(Gt|LtE)|Eq_(NotEq|LtE|GtE))$"
    r"|AndWithOr|OrWithAnd|BreakWithContinue|ContinueWithBreak|ZeroIteration"
)


class Mutant(NamedTuple):
    name: str  # the function, and the changed line
    text: str


def mutants_of(subject: str) -> Iterator[Mutant]:
    text = (SOURCES / f"{subject}.py").read_text("utf-8")
    for operator in sorted(filter(OPERATORS.search, operator_names())):
        for occurrence in itertools.count():
            if (mutated := mutate_code(text, get_operator(operator)(), occurrence)) is None:
                break
            lines = enumerate(zip(text.splitlines(), mutated.splitlines(), strict=True))
            number, line = next((k, new) for k, (old, new) in lines if old != new)
            above = "\n".join(text.splitlines()[: number + 1])
            function = ["top", *re.findall(r"def (\w+)", above)][-1]
            line = re.sub(r"(?<=[\[(]) ", "", " ".join(line.split()))
            yield Mutant(f"{subject}.{function}: {line}", mutated)


def fault_in(subject: str, mutant: Mutant, workers: Workers) -> str | None:
    """The kind of fault that the search of `check` finds. Nothing is shrunk."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SOURCES, folder, dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"])
        Path(folder, f"{subject}.py").write_text(mutant.text, "utf-8")
        spec = str(Path(folder, f"{(SUBJECTS | STATEFUL)[subject]}.py"))
        try:
            declared = workers.describe(spec, TIMEOUT)
        except JobFailed:
            return "crash"
        tester = Tester(spec, declared, workers, TIMEOUT)
        found = GeneratedSearch(
            tester, Verdict(spec, questions=initial_coverage(declared)), None, 1
        ).run()
        tester.restart()
        return found and found.failure.kind


def score(subject: str, set_aside: set[str], workers: Workers) -> Counter[str]:
    counts: Counter[str] = Counter()
    for mutant in mutants_of(subject):
        if mutant.name in set_aside:
            counts["set aside"] += 1
            continue
        kind = fault_in(subject, mutant, workers)
        if kind is None:
            print("Not caught:", mutant.name, flush=True)
        counts[{None: "not caught", "crash": "crash", "hang": "hang"}.get(kind, "wrong")] += 1
    return counts


def row_of(name: str, counts: Counter[str]) -> list[str]:
    rest = counts.total() - counts["set aside"]
    figures = [counts.total(), *map(counts.get, COLUMNS, itertools.repeat(0))]
    return [name, *map(str, figures), f"{1 - counts['not caught'] / rest:.1%}"]


def measure(table: str) -> None:
    for strategy in sorted(set(TABLES[table].values())):
        verdict = check(Request(str(SOURCES / f"{strategy}.py"), timeout=TIMEOUT), None)
        if not verdict.ok:
            raise SystemExit(f"The unmutated {strategy} fails the check: {verdict.message}")
    reasons = YAML(typ="safe").load(SOURCES / "set_aside.yaml")
    set_aside = {name for names in reasons.values() for name in names}
    with Workers() as workers:
        load_reference(workers)
        scores = {subject: score(subject, set_aside, workers) for subject in TABLES[table]}
    scores["all"] = sum(scores.values(), Counter())
    rows = list(itertools.starmap(row_of, scores.items()))
    publish(
        "docs/measurements/performance.md", table, ["subject", "mutants", *COLUMNS, "caught"], rows
    )


if __name__ == "__main__":
    for name in sys.argv[1:] or TABLES:
        measure(name)
