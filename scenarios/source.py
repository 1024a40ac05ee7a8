"""Opening the scene that the user named with `--scenario`."""

import atexit
import itertools
import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TextIO

from ..core import Frame, InputError, LimitError
from ..core.errors import hint, quote, suggest
from ..core.frame import Array, round_outward, with_parts
from ..core.limits import MAX_LAYERS, check_frames, check_objects
from ..core.progress import watcher
from ..core.text import plural
from .generator.document import Document, Fault
from .generator.file_groups import layers_of, mix
from .generator.generate import generate, rescaled_share_notes
from .generator.overrides import apply_setting
from .generator.schema import Scenario
from .readers.formats import BY_EXTENSION, READER_OPTIONS, format_of, trajectory_format
from .recording.archive import open_archive
from .recording.journal import read_journal
from .scaling import scaled
from .scene import QUESTIONS, Options, Scene, collision_table
from .text_files import check_encoding
from .wrapping import describe_wrap, parse_wrap_flag, with_world

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
_YAML_SUFFIXES = (".yaml", ".yml")
STANDARD_INPUT = "-"


@lru_cache(maxsize=1)
def _spool_to_file(stream: TextIO) -> Path:
    """Copy standard input to a temporary file, since a command may open its scene several times."""
    if stream.isatty():
        raise InputError("- stands for standard input, and nothing is piped in. Pipe a table in.")
    folder = tempfile.mkdtemp(prefix="cbench-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with (path := Path(folder, "input.csv")).open("wb") as file:
        shutil.copyfileobj(stream.buffer, file)
    return path


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN_FOLDER.glob("*.yaml"))


def locate(source: str) -> Path:
    """Resolve a built-in name or a path to the file that holds the scene."""
    if source == STANDARD_INPUT:
        return _spool_to_file(sys.stdin)
    if source.lower() in builtin_names():
        return BUILTIN_FOLDER / f"{source.lower()}.yaml"
    path, suffixes = Path(source), [*_YAML_SUFFIXES, *BY_EXTENSION]
    if path.is_dir():
        raise InputError(f"{quote(source)} is a folder. Name a file, or a built-in scenario.")
    if not path.exists():
        if (unfinished := Path(f"{source}.part")).is_file():
            watcher().note(f"{source} was never closed: reading {unfinished} in its place.")
            return unfinished
        if not path.suffix and path.name == source:
            raise InputError(
                f"unknown scenario {quote(source)}. {suggest(source, builtin_names())}"
            )
        nearby = [str(p) for p in path.parent.glob("*.*") if p.suffix.lower() in suffixes]
        raise InputError(f"{source}: no such file. {hint(source, nearby, 'Check the path.')}")
    if path.suffix.lower() not in suffixes and not trajectory_format(path):
        raise InputError(
            f"{source}: cannot tell the format from its name. Use one of: {', '.join(suffixes)}."
        )
    return path


def is_generated(source: str) -> bool:
    return locate(source).suffix.lower() in _YAML_SUFFIXES


def _read_document(source: str, sets: tuple[str, ...]) -> Document:
    document = Document.read(locate(source))
    if isinstance(document.data, list):
        raise InputError(
            f"{source} is a list. A scenario has keys and values; boxes go in CSV or JSON."
        )
    for setting in sets:
        apply_setting(document, setting)
    return document


def read_scenario(source: str, sets: tuple[str, ...] = ()) -> Scenario:
    return _read_document(source, sets).validate(Scenario)


def stated_questions(source: str, sets: tuple[str, ...]) -> tuple[str | None, frozenset[str]]:
    """Return the workload that a scenario states, and the kinds of question a recording holds."""
    if is_generated(source):
        return read_scenario(source, sets).workload, frozenset()
    if (path := locate(source)).suffix.lower() == ".part":
        return None, frozenset(read_journal(path).questions)
    if path.suffix.lower() != ".npz":
        return None, frozenset()
    with open_archive(path) as streams:
        return None, frozenset(kind for kind in QUESTIONS if f"{kind}_offsets" in streams)


def open_scene(source: str, options: Options | None = None) -> Scene:
    options, path = options or Options(), locate(source)
    check_objects(options.n or 0, "--n")
    check_frames(options.frames or 0, "--frames")
    try:
        scene = (
            _open_generated(source, options)
            if is_generated(source)
            else _open_recorded(path, options)
        )
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}. Check that it can be read.") from None
    except InputError as error:
        raise type(error)(_with_source_name(str(error), source, path)) from None
    for note in scene.notes:
        watcher().note(_with_source_name(note, source, path))
    if any(scene.wrap):
        scene = replace(scene, world=f"{scene.world}, {describe_wrap(scene.wrap)}")
    return _with_collide_and_dtype(scene, source, options)


def _with_source_name(text: str, source: str, path: Path) -> str:
    return text.replace(str(path), "standard input") if source == STANDARD_INPUT else text


def _refuse_inapplicable_flags(path: Path, options: Options, accepted: tuple[str, ...]) -> None:
    for name in ("sets", *READER_OPTIONS):
        if name not in accepted and getattr(options, name) not in (None, ()):
            flag = f"--{name.replace('_', '-').replace('sets', 'set')}"
            raise InputError(f"{flag} does not apply to {path.name}. Leave it out.")


def _open_generated(source: str, options: Options) -> Scene:
    path, document = locate(source), _read_document(source, options.sets)
    _refuse_inapplicable_flags(path, options, ("sets",))
    if options.world is not None:
        raise InputError(f"--world does not apply to {path.name}. Use --set world.size=[800,600].")
    if options.wrap is not None:
        apply_setting(document, f"world.wrap={json.dumps(parse_wrap_flag(options.wrap))}")
        document.places["world", "wrap"] = f"--wrap {quote(options.wrap)}"
    overrides = {"n": options.n, "frames": options.frames, "seed": options.seed}
    changes = {key: value for key, value in overrides.items() if value is not None}
    scenario, files = document.validate(Scenario).model_copy(update=changes), {}
    for index, group in enumerate(scenario.groups):
        if group.source is not None:
            try:
                if is_generated(name := str(path.parent / group.source)):
                    raise InputError("a scenario file holds no boxes. `cbench record` it first.")
                read_options = group.model_dump(include=set(READER_OPTIONS))
                files[index] = _open_recorded(locate(name), Options(**read_options))
                check_objects(sum(scene.n for scene in files.values()), "with the files above")
            except InputError as error:
                raise document.error(("groups", index, "from"), str(error)) from None
    for note in [*document.notes, *rescaled_share_notes(scenario)]:
        watcher().note(f"{source}: {note}")
    if not files:
        return generate(scenario, path.stem)
    dims = {scene.dims for scene in files.values()}
    if len(dims | {scenario.axes} if scenario.dims or scenario.world.size else dims) > 1:
        raise document.error(("groups", max(files), "from"), "2D and 3D cannot mix. Keep to one.")
    try:
        if len(names := layers_of(scenario, files)) > MAX_LAYERS:
            raise Fault(
                f"past the limit of {MAX_LAYERS} layers. Give the file one `layer`.", "groups"
            )
        scenario.check_layers(names)
        return mix(scenario, files, path.stem)
    except Fault as fault:
        raise document.error(fault.key, str(fault)) from None


@lru_cache(maxsize=2)
def _read_cached(path: Path, fingerprint: tuple[object, ...], options: Options) -> Scene:
    """Cache a large file, to read it once for all sizes. `fingerprint` is only a cache key."""
    try:
        return format_of(path, options.encoding).read(path, options)
    except MemoryError:
        raise LimitError(
            f"{path}: memory ran out while reading it. Free some, or use a smaller file."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{path}: its text is cut short, or of another encoding. Save it "
            "again, or give --encoding."
        ) from None


def _open_recorded(path: Path, options: Options) -> Scene:
    if options.encoding is not None:
        check_encoding(options.encoding)
    accepted, stat = format_of(path, options.encoding).options, path.stat()
    _refuse_inapplicable_flags(path, options, accepted)
    if not stat.st_size:
        raise InputError(f"{path} is empty. Save or export it again.")
    fingerprint = Path.cwd(), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
    read = _read_cached if stat.st_size > 1_000_000 else _read_cached.__wrapped__
    scene = read(path, fingerprint, Options(**{name: getattr(options, name) for name in accepted}))
    if options.wrap is not None or options.world is not None:
        scene = with_world(scene, options.wrap, options.world, str(path))
    first, frame_count = options.skip or 0, len(scene.frame_numbers)
    stop = frame_count if options.frames is None else first + options.frames
    if stop > frame_count:
        note = f"{path} has {plural(frame_count, 'frame')}, not {stop:,}: recordings never loop."
        scene = replace(scene, notes=(*scene.notes, note))
    if first or stop < frame_count:
        scene = _excerpt(scene, first, stop)
    return scene if options.n in (None, scene.n) else scaled(scene, options.n or 0, str(path))


def _excerpt(scene: Scene, first: int, stop: int) -> Scene:
    def frames() -> Iterator[Frame]:
        return itertools.islice(scene.frames(), first, stop)

    numbers, sizes = scene.frame_numbers[first:stop], list(map(len, frames()))
    questions = {
        kind: lambda iterate=iterate: itertools.islice(iterate(), first, stop)
        for kind, iterate in scene.questions.items()
    }
    return replace(
        scene,
        frames=frames,
        frame_numbers=numbers,
        n=max(sizes),
        rows=sum(sizes),
        questions=questions,
    )


def _with_collide_and_dtype(scene: Scene, source: str, options: Options) -> Scene:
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
            yield with_parts(frame, boxes=boxes, collides=collides)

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
