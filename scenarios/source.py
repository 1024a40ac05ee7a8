"""From what the user typed after `--scenario` to a scene."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from ..core import Frame, InputError
from ..core.errors import hint, quote, suggest
from ..core.frame import Array, round_outward
from ..core.limits import check_frames, check_objects
from ..core.progress import watcher
from .document import Document
from .generate import generate
from .overrides import apply_setting
from .recording import read_recording
from .scene import Options, Scene, collision_table
from .schema import Scenario
from .table import read_table

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
_YAML = (".yaml", ".yml")
_READERS: dict[str, Callable[[Path, Options], Scene]] = {
    ".csv": read_table,
    ".tsv": read_table,
    ".txt": read_table,
    ".npz": read_recording,
}


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.yaml"))


def locate(source: str) -> Path:
    """The file behind a built-in name or a path."""
    if source.lower() in builtin_names():
        return BUILTIN_FOLDER / f"{source.lower()}.yaml"
    path, endings = Path(source), [*_YAML, *_READERS]
    if path.is_dir():
        raise InputError(f"{source} is a folder. Name a scenario file, or a built-in scenario.")
    if not path.exists():
        if not path.suffix and path.name == source:
            raise InputError(
                f"unknown scenario {quote(source)}. {suggest(source, builtin_names())}"
            )
        nearby = [str(p) for p in path.parent.glob("*.*") if p.suffix.lower() in endings]
        raise InputError(f"{source}: no such file. {hint(source, nearby, 'Check the path.')}")
    if path.suffix.lower() not in endings:
        raise InputError(
            f"{source}: cannot tell the format from its name. Use one of: {', '.join(endings)}."
        )
    return path


def is_generated(source: str) -> bool:
    return locate(source).suffix.lower() in _YAML


def read_scenario(source: str, sets: tuple[str, ...] = ()) -> Scenario:
    document = Document.read(locate(source))
    for setting in sets:
        apply_setting(document, setting)
    return document.validate(Scenario)


def open_scene(source: str, options: Options | None = None) -> Scene:
    options, path = options or Options(), locate(source)
    check_objects(options.n or 0, "--n")
    check_frames(options.frames or 0, "--frames")
    try:
        if is_generated(source):
            given = {"n": options.n, "frames": options.frames, "seed": options.seed}
            changes = {key: value for key, value in given.items() if value is not None}
            scenario = read_scenario(source, options.sets).model_copy(update=changes)
            scene = generate(scenario, path.stem)
        else:
            scene = _recorded(path, options)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}. Check that it can be read.") from None
    for note in scene.notes:
        watcher().note(note)
    return _adjusted(scene, source, options)


def _recorded(path: Path, options: Options) -> Scene:
    if options.sets:
        raise InputError(f"{path} is a recording, which has no keys to --set. Leave --set out.")
    scene = _READERS[path.suffix.lower()](path, options)
    if options.n not in (None, scene.n):
        raise InputError(f"{path} is a recording of {scene.n:,} objects. Leave --n out.")
    wanted, held = options.frames, len(scene.frame_numbers)
    if wanted is None or wanted == held:
        return scene
    if wanted > held:
        note = (
            f"{path} has {held:,} frame{'s' * (held > 1)}, not {wanted:,}: recordings never loop."
        )
        return replace(scene, notes=(*scene.notes, note))

    def first_frames() -> Iterator[Frame]:
        return itertools.islice(scene.frames(), wanted)

    numbers, sizes = scene.frame_numbers[:wanted], list(map(len, first_frames()))
    return replace(scene, frames=first_frames, frame_numbers=numbers, n=max(sizes), rows=sum(sizes))


def _adjusted(scene: Scene, source: str, options: Options) -> Scene:
    """Apply `--collide` and `--dtype`, which work alike on every source."""
    dtype = options.dtype or scene.dtype
    if options.collide is None and dtype == scene.dtype:
        return scene
    table = None if options.collide is None else _parse_collide(options.collide, scene, source)

    def frames() -> Iterator[Frame]:
        for frame in scene.frames():
            try:
                boxes = frame.boxes if dtype == scene.dtype else round_outward(frame.boxes, dtype)
            except InputError as error:
                raise InputError(f"{source}: {error}") from None
            collides = frame.collides if table is None else table
            yield Frame._trusted(boxes, frame.ids, frame.layers, collides, frame.world)

    return replace(scene, frames=frames, dtype=dtype)


def _parse_collide(text: str, scene: Scene, source: str) -> Array:
    word = text.strip().lower()
    if word in ("all", "none"):
        return collision_table([], scene.layer_names) | (word == "all")
    pairs = [item.split(":") for item in text.split(",") if item.strip()]
    if not pairs or any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"--collide {quote(text)}: write pairs of layers, as player:bullets,player:enemies; "
            "or all, or none."
        )
    try:
        return collision_table(pairs, scene.layer_names)
    except InputError as error:
        raise InputError(f"--collide: in {source} {error}") from None
