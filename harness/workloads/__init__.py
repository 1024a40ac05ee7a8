"""What is asked of a strategy in each frame. No other folder knows which workload is running."""

from ...core import InputError
from ...core.errors import quote, suggest
from ...core.limits import check_objects
from ...strategies.spec import parse_spec, read_settings
from .pairs import Pairs
from .query import Query
from .workload import Workload

WORKLOADS: dict[str, type[Workload]] = {kind.name: kind for kind in (Pairs, Query)}


def choose_workload(text: str | None, probes: int | None = None) -> Workload:
    """From `--workload` and from `--probes K`, which is short for `query:probes=K`."""
    spec = parse_spec(text or (Pairs if probes is None else Query).name, "workload")
    if (kind := WORKLOADS.get(spec.name.lower())) is None:
        raise InputError(f"unknown workload {quote(spec.name)}. {suggest(spec.name, WORKLOADS)}")
    if probes is not None:
        check_objects(probes, "--probes")
        if kind is not Query:
            raise InputError("--probes belongs to --workload query. Leave one of the two out.")
        if spec.settings.setdefault("probes", str(probes)) != str(probes):
            raise InputError(f"--probes {probes} contradicts {quote(text)}. Leave one out.")
    return kind(**read_settings(spec, kind.parameters))
