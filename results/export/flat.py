"""Results as flat records, for CSV files and pandas alike."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import compress
from typing import Any

from ...core.text import spreadsheet_safe
from ..analysis.scaling import Scaling
from ..analysis.summary import Row, replay_ms
from ..store.records import Run, Sample, value_text

Flat = dict[str, Any]
SAMPLE_KEYS = ("strategy", "scenario", "n", "seed", "round", "host")
FRAME_COLUMNS = (*SAMPLE_KEYS, "frame", "objects", "update_ms", "search_ms", "ms", "pairs", "tests")
SAMPLE_COLUMNS = (*SAMPLE_KEYS, "status", "reason", "ms_per_frame", "peak_bytes", "worker")


def flat_rows(rows: list[Row]) -> list[Flat]:
    flats = [row.export() for row in rows]
    for flat in flats:
        for name in ("derived", "hosts", "doubts", "notes", "warnings"):
            flat[name] = "; ".join(flat[name])
        flat["wrap"] = "".join(compress("xyz", flat["wrap"]))
        flat |= _varied_columns(flat.pop("varied"))
        counters = flat.pop("counters")
        flat |= {f"counter_{name}" if name in flat else name: v for name, v in counters.items()}
    return flats


def flat_scalings(scalings: list[Scaling]) -> list[Flat]:
    flats = list(map(asdict, scalings))
    for flat in flats:
        flat |= _varied_columns(flat.pop("varied"))
    return flats


def _varied_columns(varied: dict[str, Any]) -> Flat:
    """A list or a mapping is written as JSON."""
    return {k: value_text(v) if isinstance(v, list | dict) else v for k, v in varied.items()}


def _extra_keys(run: Run) -> list[str]:
    return [key for key in run.settings.vary if key not in (*FRAME_COLUMNS, *SAMPLE_COLUMNS)]


def columns_of(run: Run, columns: Iterable[str]) -> list[str]:
    """FRAME_COLUMNS or SAMPLE_COLUMNS, with a column for each varied key after SAMPLE_KEYS."""
    return [*SAMPLE_KEYS, *_extra_keys(run), *list(columns)[len(SAMPLE_KEYS) :]]


def _keys(run: Run, sample: Sample) -> tuple[Any, ...]:
    scene = run.scenes[sample.scene]
    varied = map(_varied_columns(scene.varied).get, _extra_keys(run))
    return sample.strategy, scene.scenario, scene.n, scene.seed, sample.round, sample.host, *varied


def flat_samples(run: Run) -> Iterator[tuple[Any, ...]]:
    for s in run.samples:
        ms = replay_ms(s) if s.status == "ok" else None
        yield *_keys(run, s), s.status, s.reason, ms, s.peak_bytes, s.worker


def flat_frames(run: Run) -> Iterator[tuple[Any, ...]]:
    for sample in run.samples:
        scene, keys = run.scenes[sample.scene], _keys(run, sample)
        for k, (update, search) in enumerate(zip(sample.update_ns, sample.search_ns, strict=True)):
            times = update / 1e6, search / 1e6, (update + search) / 1e6
            tests = sample.tests[k] if sample.tests else None
            yield *keys, scene.frame_numbers[k], scene.objects[k], *times, sample.pairs[k], tests


def to_csv(columns: Iterable[str], records: Iterable[Iterable[Any]]) -> str:
    buffer, safe_cache = io.StringIO(), {}
    writer = csv.writer(buffer, lineterminator="\n")
    for record in (columns, *records):
        writer.writerow(
            safe_cache.get(v) or safe_cache.setdefault(v, spreadsheet_safe(v))
            if isinstance(v, str)
            else v
            for v in record
        )
    text = buffer.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel needs a BOM to read UTF-8.


def records_to_csv(records: list[Flat]) -> str:
    columns = list(dict.fromkeys(name for record in records for name in record))
    return to_csv(columns, ([record.get(name) for name in columns] for record in records))
