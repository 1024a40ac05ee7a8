"""A stored run, with everything that is computed from it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...core.notices import texts_of
from ..store.folder import RunFolder
from .crossovers import crossovers_of
from .gate import gate
from .reliability import reliability_warnings
from .scaling import fit_scaling
from .summary import summarise
from .sweep import sweeps_of


class Outcome:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run = RunFolder(folder).read()
        self.rows = summarise(self.run)
        self.scaling = fit_scaling(self.rows, self.run.settings.budget_ms)
        self.sweeps = sweeps_of(self.run.settings, self.rows)
        self.gate = gate(self.run.settings, self.rows)
        self.notices = reliability_warnings(self.run, self.rows)

    @property
    def failed(self) -> bool:
        advice = self.run.recommendation or self.run.tuning
        slower = any(row.regression for row in self.gate)
        return slower or any(row.failed for row in self.rows) or bool(advice and advice.failures)

    def label_of(self, spec: str) -> str:
        return self.run.settings.labels.get(spec, spec)

    def export(self) -> dict[str, Any]:
        """What `--json` prints, and results.json holds."""
        per_frame = {"frame_numbers", "objects", "pairs"}
        excluded: Any = {"scenes": {"__all__": per_frame}, "glimpses": True}
        advice = self.run.recommendation or self.run.tuning
        stored = self.run.model_dump(exclude=excluded | {"recommendation": True, "tuning": True})
        return (
            stored
            | (advice.model_dump() if advice else {})
            | {
                "folder": str(self.folder),
                "rows": [row.export() for row in self.rows],
                "scaling": [asdict(scaling) for scaling in self.scaling],
                "crossovers": [asdict(each) for s in self.sweeps for each in crossovers_of(s)],
                "gate": [asdict(row) for row in self.gate],
                "warnings": texts_of(self.notices, "warning"),
            }
        )
