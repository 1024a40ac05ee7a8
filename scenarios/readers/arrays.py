"""NumPy arrays of boxes: (n, 4) or (n, 6) for one frame, and (frames, n, 4 or 6) for many."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core import Frame, InputError
from ...core.frame import Array
from ...core.limits import check_frames, check_objects, check_rows
from ..reader_helpers import listed, reporting_damage
from ..recording.archive import Stream, numbered_layers, open_archive, read_recording
from ..scene import Options, Scene
from .rows import Rows, renumber_unlabelled, scene_from_rows
from .tables.columns import FRAME_FALLBACKS, choose_mapping, parse_column_names


@contextmanager
def _open(path: Path) -> Iterator[dict[str, Stream]]:
    if path.suffix.lower() == ".npz":
        with open_archive(path) as streams:
            yield streams
        return
    with path.open("rb") as file:
        with reporting_damage(path, ".npy file", "Save it again."):
            stream = Stream(file, path.stat().st_size, str(path))
        yield {"boxes": stream}


def read_arrays(path: Path, options: Options) -> Scene:
    with _open(path) as streams:
        if "offsets" in streams or "version" in streams:
            if options.columns is not None or options.box_size is not None:
                raise InputError(f"{path} is a recording. Leave --columns and --box-size out.")
            return read_recording(path)
        others = [name for name in streams if name not in ("ids", "layers")]
        key = "boxes" if "boxes" in streams else others[0] if len(others) == 1 else None
        if key is None:
            raise InputError(f"{path} holds {', '.join(streams) or 'nothing'}. Name one `boxes`.")
        shape, dtype = streams[key].shape, streams[key].dtype
        if (
            len(shape) not in (2, 3)
            or dtype.kind not in "fiu"
            or (not shape[0] and len(shape) == 3)
        ):
            raise InputError(
                f"{path}: the array is {dtype} of shape {shape}. Save numbers of shape (n, 4), "
                "(n, 6), or either with frames before it."
            )
        frame_count, n = (1, shape[0]) if len(shape) == 2 else shape[:2]
        check_objects(n, str(path))
        check_frames(frame_count, str(path))
        label_names = [name for name in ("ids", "layers") if name in streams]
        for name in label_names:
            if streams[name].shape not in ((n,), (frame_count, n)):
                raise InputError(f"{path}: '{name}' has shape {streams[name].shape}. Give ({n},).")
            if streams[name].dtype.kind not in "fiub":
                raise InputError(f"{path}: '{name}' is {streams[name].dtype}. Save integers.")
        notes = ()
        if unread := [name for name in others if name != key]:
            notes = (f"{path}: left out the arrays {listed(unread)}.",)
        if options.columns is not None or options.box_size is not None or shape[-1] not in (4, 6):
            column_names(shape[-1], path, options)
            check_rows(frame_count * n, str(path))
            values = streams[key].read_all().reshape(frame_count * n, shape[-1])
            row_labels = {
                name[:-1]: np.broadcast_to(streams[name].read_all(), (frame_count, n)).ravel()
                for name in label_names
            }
            row_labels |= {"frame": np.repeat(np.arange(frame_count), n)} if len(shape) == 3 else {}
            scene = _scene_from_numbers(values, row_labels, path, options)
            return replace(scene, notes=(*scene.notes, *notes))
        shared_labels = {
            name: streams[name].read_all() for name in label_names if streams[name].shape == (n,)
        }

    def each_frame() -> Iterator[Frame]:
        with _open(path) as streams:
            for number in range(frame_count):
                boxes = streams[key].read(1)[0] if len(shape) == 3 else streams[key].read(n)
                frame_labels = {
                    name: streams[name].read(1)[0]
                    for name in label_names
                    if name not in shared_labels
                }
                frame_labels |= shared_labels
                if "ids" in frame_labels and frame_labels["ids"].dtype.kind == "i":
                    frame_labels["ids"] = renumber_unlabelled(
                        frame_labels["ids"], int(frame_labels["ids"].min(initial=0))
                    )
                try:
                    yield Frame(boxes, **frame_labels)
                except InputError as error:
                    raise InputError(f"{path}, frame {number}: {error}") from None

    return Scene(
        name=path.stem,
        n=n,
        rows=n * frame_count,
        dims=shape[-1] // 2,
        dtype=Frame(np.empty((0, 4), dtype)).boxes.dtype.name,
        frame_numbers=range(frame_count),
        frames=each_frame,
        layer_names=numbered_layers(path) if "layers" in label_names else ("default",),
        notes=notes,
    )


def column_names(width: int, path: Path, options: Options) -> list[str]:
    """Name the columns of an array: by --columns, or else as a point or two corners."""
    if options.columns is not None:
        if len(names := parse_column_names(options.columns)) > width:
            raise InputError(
                f"{path}: --columns names {len(names)}, but a row has {width} numbers."
            )
        return names
    if width in (2, 3):
        return list("xyz"[:width])
    if width in (4, 6):
        return [axis + end for end in ("min", "max") for axis in "xyz"[: width // 2]]
    raise InputError(f"{path}: a row has {width} numbers, not 4 or 6. Name them with --columns.")


def _scene_from_numbers(
    values: Array, row_labels: dict[str, Array], path: Path, options: Options
) -> Scene:
    """`row_labels` gives each row's frame, id or layer, unless a column of `values` does."""
    try:
        mapping = choose_mapping(column_names(values.shape[1], path, options), options.box_size)
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    labels, numbers = {}, values[:, mapping.box_columns].astype(np.float64, order="C")
    if negative := mapping.first_negative(numbers):
        raise InputError(f"{path}, row {negative[0]}: a size is negative. Give 0 or more.")
    for role, column in (
        row_labels | {name: values[:, index] for name, index in mapping.labels.items()}
    ).items():
        if role in FRAME_FALLBACKS:
            role, column = "frame", np.unique(column, return_inverse=True)[1]
        is_integer = (column == np.rint(column)) & (np.abs(column) < 2.0**63)
        if not is_integer.all():
            raise InputError(
                f"{path}, row {np.argmin(is_integer)}: its {role} is not a whole number."
            )
        labels[role] = column.astype(np.int64)
    rows = Rows(
        boxes=mapping.boxes(numbers),
        locations=np.arange(len(values)),
        frames=labels.get("frame"),
        ids=(labels["id"], None) if "id" in labels else None,
        layers=(labels["layer"], None) if "layer" in labels and len(values) else None,
        unit="row",
        notes=(f"{mapping.summary}.",),
    )
    return scene_from_rows(rows, path)
