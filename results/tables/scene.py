"""What `cbench inspect` found, as a table."""

from typing import Any

from ..text.numbers import NOTHING, count, figure, percent
from .table import Cell, TextTable


def scene_table(source: str, found: dict[str, Any]) -> TextTable:
    size, fewest, most = found["size"], found["fewest_objects"], found["objects"]
    sizes = " / ".join(count(value) for value in size.values()) if size else NOTHING
    lines = [
        ("objects", f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}", ""),
        ("frames", f"{found['frames']:,}", f"{found['dims']}D {found['dtype']}"),
        ("longest side", sizes, "least / median / p99 / most"),
        ("size spread", figure(found["size_spread"]), "the largest over the median"),
        ("clustering", figure(found["clustering"]), "1 is even; 5 is five times as crowded"),
        ("share that moves", percent(found["moving_share"]), "in a frame"),
        ("churn", percent(found["churn"]), "replaced in a frame"),
        ("pairs per object", figure(found["pairs_per_object"]), "of boxes"),
    ]
    if len(found["layers"]) > 1:
        lines += [
            (f"layer {name}", count(round(held, 6)), "") for name, held in found["layers"].items()
        ]
    rows = [
        [Cell(name), Cell(value, "good"), Cell(meaning, "faint")] for name, value, meaning in lines
    ]
    return TextTable(source, [], rows, [f"world: {found['world']}"], labels=3)
