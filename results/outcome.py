"""A stored run, with all that is worked out from it."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from .cautions import cautions
from .folder import RunFolder
from .scaling import fit_scaling
from .summary import summarise


class Outcome:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run = RunFolder(folder).read()
        self.rows = summarise(self.run)
        self.scaling = fit_scaling(self.rows)
        self.cautions = cautions(self.run, self.rows)

    @property
    def failed(self) -> bool:
        return any(row.status in ("wrong", "crashed") for row in self.rows)

    @property
    def strategy_warnings(self) -> list[tuple[str, str]]:
        """The first that each strategy gave. Each row has its own."""
        warned = [row for row in self.rows if row.warnings]
        return list({row.strategy: row.warnings[0] for row in reversed(warned)}.items())

    def export(self) -> dict[str, Any]:
        """What `--json` prints, and results.json holds."""
        per_frame = {"frame_numbers", "objects", "pairs"}
        return self.run.model_dump(exclude={"scenes": {"__all__": per_frame}}) | {
            "folder": str(self.folder),
            "rows": [row.export() for row in self.rows],
            "scaling": [asdict(scaling) for scaling in self.scaling],
            "warnings": self.cautions,
        }
