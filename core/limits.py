"""The stated limits. Each lies well above real use, and is checked before memory runs out."""

from .errors import LimitError

MAX_OBJECTS = 20_000_000  # in one frame
MAX_PAIRS = 50_000_000  # in one frame
MAX_FRAMES = 1_000_000
MAX_LAYERS = 64
MAX_TABLE_ROWS = 100_000_000
MAX_UNPACKED_BYTES = 2_000_000_000  # of compressed arrays, or of any that is read whole
MAX_JSON_BYTES = 200_000_000  # of a document, or of one line of JSON Lines
MAX_MESH_BYTES = 500_000_000
MAX_SOLIDS = 200_000  # bodies that Pymunk steps
MAX_MAP_BYTES = 100_000_000
MAX_WORKBOOK_BYTES = 500_000_000  # once unpacked
MAX_YAML_BYTES = 1_000_000
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 50_000  # once aliases are expanded


def check_objects(count: int, where: str) -> None:
    if count > MAX_OBJECTS:
        raise LimitError(
            f"{where}: {count:,} objects is past the limit of {MAX_OBJECTS:,} in a frame. "
            "Use fewer."
        )


def check_frames(count: int, where: str) -> None:
    if count > MAX_FRAMES:
        raise LimitError(
            f"{where}: {count:,} frames is past the limit of {MAX_FRAMES:,}. Use fewer."
        )


def too_many_pairs() -> LimitError:
    return LimitError(
        f"a frame has more than {MAX_PAIRS:,} overlapping pairs, which is the limit. "
        "Use fewer or smaller objects, or a larger world."
    )
