"""The files that `cbench new` copies into a user's project."""

from pathlib import Path

PROTOCOL = Path(__file__).parent / "protocol"
RECORDERS = Path(__file__).parent / "recorders"
STARTERS = Path(__file__).parent / "starters"
