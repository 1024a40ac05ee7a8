"""Strategies by name. A module is imported only when its strategy is made."""

from collections.abc import Iterable
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ..core import InputError, Strategy
from ..core.errors import hint, quote, suggest
from .revisions import file_of
from .spec import EXEC, parse_spec

BUILTIN = {
    "brute": "brute:Brute",
    "layers": "layers:Layers",
    "grid": "grid:Grid",
    "quadtree": "quadtree.textbook:Quadtree",
    "quadtree-split": "quadtree.split:SplitQuadtree",
    "quadtree-dynamic": "quadtree.dynamic:DynamicQuadtree",
    "quadtree-loose": "quadtree.loose:LooseQuadtree",
    "grid-multi": "grid_multi:MultiGrid",
    "hash": "spatial_hash:SpatialHash",
    "sweep": "sweep:Sweep",
    "bvh-dynamic": "bvh.dynamic:DynamicBvh",
    "bvh-packed": "bvh.packed:PackedBvh",
    "strips": "native:Strips",
    "sleeping": "native:Sleeping",
    "auto": "native:Auto",
}
ENTRY_POINTS = "cbench.strategies"


class Peer(NamedTuple):
    adapter: str
    module: str  # what the adapter imports
    package: str  # what pip installs
    dims: tuple[int, ...]
    summary: str

    @property
    def available(self) -> bool:
        return find_spec(self.module) is not None


PEERS = {
    "shapely": Peer("strtree:STRtree", "shapely", "shapely", (2,), "Shapely's STRtree."),
    "geoindex": Peer("geoindex:GeoIndex", "geoindex_rs", "geoindex-rs", (2,), "A packed R-tree."),
    "fastquadtree": Peer(
        "fast_quadtree:FastQuadtree", "fastquadtree", "fastquadtree", (2,), "A quadtree."
    ),
    "rtree": Peer("spatialindex:Rtree", "rtree", "rtree", (2, 3), "libspatialindex's R*-tree."),
    "pymunk": Peer(
        "chipmunk:Pymunk", "pymunk", "pymunk", (2,), "Chipmunk's spatial hash or AABB tree."
    ),
    "pygame": Peer("pygame_rects:PygameRects", "pygame", "pygame-ce", (2,), "collidelistall."),
    "scipy": Peer("kdtree:KdTree", "scipy", "scipy", (2, 3), "A k-d tree of the centres."),
    "vesin": Peer("neighbour_list:Vesin", "vesin", "vesin", (2, 3), "Cell lists of the centres."),
    "fcl": Peer("fcl_tree:Fcl", "fcl", "python-fcl", (2, 3), "FCL's dynamic AABB tree."),
}
ALIASES = {"octree": "quadtree"}


def check_name(text: str) -> str:
    """Return a spec's registered name, its path, or EXEC. Raises if unknown, and loads nothing."""
    if (name := name_of(text)) == EXEC:
        return EXEC
    spec = parse_spec(text)
    if spec.is_file:
        if not (path := Path(file_of(spec))).is_file():
            remedy = hint(path, map(str, path.parent.glob("*.py")), "Check the path.")
            raise InputError(f"{spec.name}: no such file. {remedy}")
        return spec.name
    if name in PEERS and not PEERS[name].available:
        raise InputError(
            f"{name} needs a library that is not installed. Run: pip install {PEERS[name].package}"
        )
    if name in BUILTIN or name in PEERS or name in plugins():
        return name
    known = [*BUILTIN, *ALIASES, *PEERS, *plugins()]
    if Path(spec.name).suffix:
        raise InputError(
            f"unknown strategy {quote(spec.name)}. A Python file ends in .py; "
            'a program is run as "exec:COMMAND".'
        )
    raise InputError(f"unknown strategy {quote(spec.name)}. {suggest(spec.name, known)}")


def plugins() -> dict[str, EntryPoint]:
    return {entry.name.lower(): entry for entry in entry_points(group=ENTRY_POINTS)}


def builtin_class(name: str) -> type[Strategy]:
    return _import_member(BUILTIN[name])


def adapter_class(name: str) -> Any:
    """A peer's adapter class, or the object that a plug-in registers under this name."""
    return (
        _import_member(f"peers.{PEERS[name].adapter}") if name in PEERS else plugins()[name].load()
    )


def _import_member(address: str) -> Any:
    module, _, member = address.partition(":")
    return getattr(import_module(f".{module}", __package__), member)


def name_of(text: str) -> str:
    """The name in a spec, with any alias resolved. No strategy need have that name."""
    if text.strip().startswith(EXEC):
        return EXEC
    spec = parse_spec(text)
    return spec.name if spec.is_file else ALIASES.get(spec.name.lower(), spec.name.lower())


def innermost(text: str) -> str:
    """The spec inside any `layers:inner=...` wrappers."""
    if name_of(text) == "layers" and "inner" in (settings := parse_spec(text).settings):
        return innermost(settings["inner"])
    return text


def is_layer_lists(text: str) -> bool:
    """Whether a spec is `layers` with brute force inside, which has its own kernels."""
    if name_of(text) != "layers":
        return False
    return name_of(parse_spec(text).settings.get("inner", "brute")) == "brute"


def is_builtin(text: str) -> bool:
    """Whether a spec runs only cbench's own code."""
    return name_of(innermost(text)) in BUILTIN


def is_estimable(text: str) -> bool:
    """Whether a spec's time can be estimated from its counters.

    That holds for the built-ins, except libcbench's: a game calls those, and does not port them.
    """
    return is_builtin(text) and not BUILTIN[name_of(innermost(text))].startswith("native:")


def libraries_of(specs: Iterable[str]) -> tuple[str, ...]:
    """The installed packages whose versions affect these strategies."""
    names = {name_of(innermost(spec)) for spec in specs}
    others = plugins().items() if names - {*BUILTIN, *PEERS} else ()
    installed = [entry.dist.name for name, entry in others if name in names and entry.dist]
    return (*(peer.package for name, peer in PEERS.items() if name in names), *installed)


def source_file(text: str) -> str:
    """The path of a built-in strategy's file in cbench's source."""
    if is_layer_lists(text):
        return "strategies/layer_lists.py"
    return f"strategies/{BUILTIN[name_of(text)].partition(':')[0].replace('.', '/')}.py"
