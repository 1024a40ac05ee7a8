"""What is asked of a strategy in each frame."""

import re
from collections.abc import Collection

from ...core import InputError
from ...core.errors import quote, suggest
from ...core.limits import check_objects
from ...core.text import plural
from ...strategies.spec import Spec, parse_spec, read_settings
from .kinds.circles import CirclesWorkload
from .kinds.events import EventsWorkload
from .kinds.nearest import NearestWorkload
from .kinds.pairs import PairsWorkload
from .kinds.query import QueryWorkload
from .kinds.raycast import RaycastWorkload
from .kinds.swept import SweptWorkload
from .kinds.within import WithinWorkload
from .mix import MixedWorkload
from .questions import QuestionWorkload
from .workload import Workload

WORKLOADS: dict[str, type[Workload]] = {
    kind.name: kind
    for kind in (
        PairsWorkload,
        QueryWorkload,
        RaycastWorkload,
        NearestWorkload,
        WithinWorkload,
        SweptWorkload,
        EventsWorkload,
        CirclesWorkload,
    )
}


def choose_workload(
    text: str | None, probes: int | None = None, recorded: Collection[str] = ()
) -> Workload:
    """Builds the workload from `--workload`, and from `--probes K`, short for `query:probes=K`.

    `recorded` names the kinds of question that the scene holds. With no `text`, all of them are
    asked.
    """
    if not text:
        if probes is None:
            kinds = [
                kind
                for kind in (QueryWorkload, RaycastWorkload, NearestWorkload)
                if kind.recorded_as in recorded
            ]
            text = "+".join(kind.name for kind in (PairsWorkload, *kinds))
        else:
            text = QueryWorkload.name
    specs = [parse_spec(item, "workload") for item in re.split(r"\+(?=\s*[A-Za-z])", text)]
    if probes is not None:
        check_objects(probes, "--probes")
        if not (queries := [spec for spec in specs if spec.name.lower() == QueryWorkload.name]):
            raise InputError("--probes belongs to --workload query. Leave one of the two out.")
        if queries[0].settings.setdefault("probes", str(probes)) != str(probes):
            raise InputError(f"--probes {probes} contradicts {quote(text)}. Leave one out.")
    parts = [_from_spec(spec, recorded) for spec in specs]
    if len({part.name for part in parts}) < len(parts):
        raise InputError(f"the workload {quote(text)} names one kind twice. Keep one.")
    return parts[0] if len(parts) == 1 else MixedWorkload(parts)


def _from_spec(spec: Spec, recorded: Collection[str]) -> Workload:
    if "," in spec.name:
        raise InputError(f"the workload {quote(spec.name)} has a comma. Join workloads with +.")
    if (kind := WORKLOADS.get(spec.name.lower())) is None:
        raise InputError(f"unknown workload {quote(spec.name)}. {suggest(spec.name, WORKLOADS)}")
    settings = read_settings(spec, kind.parameters)
    if not issubclass(kind, QuestionWorkload):
        return kind(**settings)
    generating = [name for name in kind.generator_settings if name in settings]
    if kind.recorded_as in recorded and not generating:
        settings.setdefault("recorded", True)
    if generating and settings.get("recorded"):
        raise InputError(f"{generating[0]} does not apply to recorded questions. Leave it out.")
    return kind(**settings)


def _plain_probes(workload: Workload) -> int | None:
    """Returns the number of probes, if `--probes` alone is enough to describe the workload."""
    settings = workload.settings
    if isinstance(workload, QueryWorkload) and not (settings["recorded"] or settings["layer"]):
        return workload.questions()
    return None


def flags_for(workload: Workload) -> list[str]:
    """Returns the command-line flags that select the workload."""
    if isinstance(workload, PairsWorkload):
        return []
    if probes := _plain_probes(workload):
        return ["--probes", str(probes)]
    return ["--workload", workload.spec]


def caption_of(workload: Workload) -> str:
    """Returns the workload's caption for a table or a plot. Plain pairs need none."""
    if isinstance(workload, PairsWorkload):
        return ""
    if probes := _plain_probes(workload):
        return f"query with {plural(probes, 'probe')}"
    return workload.spec
