"""What `cbench inspect` found, as a table."""

from typing import Any

from ..text.numbers import NOTHING, count, figure, percent
from .table import Cell, TextTable


def scene_table(source: str, stats: dict[str, Any]) -> TextTable:
    size, fewest, most = stats["size"], stats["fewest_objects"], stats["objects"]
    sizes = " / ".join(count(value) for value in size.values()) if size else NOTHING
    lines = [
        ("objects", f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}", ""),
        ("frames", f"{stats['frames']:,}", f"{stats['dims']}D {stats['dtype']}"),
        ("longest side", sizes, "least / median / p99 / most"),
        ("speed", figure(stats["speed"]), "the mean step of what moves"),
        ("coverage", percent(stats["coverage"]), "of the world"),
        ("size spread", figure(stats["size_spread"]), "the largest over the median"),
        ("clustering", figure(stats["clustering"]), "1 is even; 5 is five times as crowded"),
        ("moving share", percent(stats["moving_share"]), "in a frame"),
        ("straddling share", percent(stats["straddling_share"]), "on split lines, beyond chance"),
        ("churn", percent(stats["churn"]), "replaced in a frame"),
        ("pairs per object", figure(stats["pairs_per_object"]), "of boxes"),
    ]
    if len(stats["layers"]) > 1:
        lines += [
            (f"layer {name}", count(round(objects, 6)), "")
            for name, objects in stats["layers"].items()
        ]
    rows = [
        [Cell(name), Cell(value, "good"), Cell(meaning, "faint")] for name, value, meaning in lines
    ]
    return TextTable(source, [], rows, [f"world: {stats['world']}"], labels=3)
