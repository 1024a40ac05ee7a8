"""Bringing the files of a run folder of an earlier version up to date."""

from contextlib import suppress
from statistics import fmean
from typing import Any

from ...core.text import plural


def migrated(run: Any) -> Any:
    """Upgrade the content of run.json. Damaged data is left for validation to report."""
    with suppress(KeyError, TypeError, AttributeError, ValueError):
        if run.get("version", 1) == 1:
            _from_version_1(run)
        if run["version"] == 2:
            run |= {"version": 3, "method": run.get("method", "turns")}
    return run


def migrated_sample(sample: Any) -> Any:
    """Versions 1 and 2 have a list of texts for each level of notice."""
    with suppress(TypeError, AttributeError):
        for level in ("doubt", "note", "warning"):
            for text in sample.pop(f"{level}s", ()):
                sample.setdefault("notices", []).append((level, text))
    return sample


def _from_version_1(run: dict[str, Any]) -> None:
    """Version 1 had only two workloads, and told them apart by `probes`."""
    probes = run["settings"].get("probes")
    if probes is not None:
        run["settings"]["workload"] = f"query:probes={probes}"
        caption = f"query with {plural(probes, 'probe')}"
        run["workload"] = {"name": "query", "found": "hits", "caption": caption}
    for scene in run.get("scenes", ()):
        tests = [n * (n - 1) / 2 if probes is None else n * probes for n in scene["objects"]]
        scene["brute_force_tests"] = fmean(tests)
    run |= {"version": 2, "method": "replays"}
