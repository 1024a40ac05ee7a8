"""The names that a run's tables and plots give its strategies."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...core import InputError
from ...core.errors import quote
from ...core.text import one_line
from ...results.store.folder import RunFolder


def assign_labels(
    specs: Sequence[str], labels: Sequence[str], earlier: dict[str, str] | None = None
) -> dict[str, str]:
    """By spec. Labels go to the strategies in order, and any others keep their earlier names."""
    if len(labels) > len(specs):
        raise InputError(
            f"there are more labels ({len(labels)}) than strategies ({len(specs)}). "
            "Give one --label for each --strategy, in the same order."
        )
    assigned = (earlier or {}) | dict(zip(specs, map(one_line, labels), strict=False))
    names = [assigned.get(spec, spec) for spec in dict.fromkeys(specs)]
    for name, count in Counter(names).items():
        if not name:
            raise InputError("a label is empty. Give it some text.")
        if count > 1:
            raise InputError(f"two strategies would be called {quote(name)}. Label them apart.")
    return {spec: label for spec, label in assigned.items() if label != spec}


def relabel(path: Path, labels: Sequence[str], title: str | None) -> None:
    """Change the labels and the title of a stored run. An empty title removes the one it has."""
    folder = RunFolder(path)
    with folder.locked():
        run = folder.read()
        run.settings.labels = assign_labels(run.settings.strategies, labels, run.settings.labels)
        if title is not None:
            run.settings.title = title or None
        folder.write(run)
