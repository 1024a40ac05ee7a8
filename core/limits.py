"""Limits on input. Each lies well above real use, and is checked before memory runs out."""

from .errors import LimitError

MAX_OBJECTS = 20_000_000  # in one frame
MAX_PAIRS = 50_000_000  # in one frame
MAX_PATH_TESTS = 500_000_000  # in finding the right answer to one frame of `swept`
MAX_FRAMES = 1_000_000
MAX_LAYERS = 64
MIN_WRAPPED_WORLD = 1e-30  # the world's length along an axis that wraps
MAX_WRAPPED_WORLD = 1e30  # the distance from the origin to the sides of a world that wraps
MAX_LAPS = 10_000  # the times that a ray or a cast may go round the world along one axis
MAX_TABLE_ROWS = 100_000_000
MAX_UNPACKED_BYTES = 2_000_000_000  # for compressed arrays, and any array that is read whole
MAX_LINE_CHARS = 2_000_000  # characters in one line of a table
MAX_CELL_CHARS = 4_000  # characters in one cell that is read from a Parquet file
MAX_JSON_BYTES = 200_000_000  # of a document, or of one line of JSON Lines
MAX_JSON_BRACKETS = 25_000_000  # lists and objects in a document, or in one line of JSON Lines
MAX_MESH_BYTES = 500_000_000
MAX_PLACED_VERTICES = 1_000_000_000  # of a glTF scene, counting a mesh once for each use
MAX_SOLIDS = 200_000  # bodies that Pymunk steps
MAX_MAP_BYTES = 100_000_000
MAX_PLACED_CORNERS = 20_000_000  # of a map's shapes, counting each use of a tile or a template
MAX_WORKBOOK_BYTES = 500_000_000  # after decompression
MAX_SHEET_CELLS = 50_000_000  # of a workbook, counting each row from column A to its last cell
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


def check_rows(count: int, where: str) -> None:
    if count > MAX_TABLE_ROWS:
        raise LimitError(f"{where}: past the limit of {MAX_TABLE_ROWS:,} rows. Split it.")


class ExpansionLimit:
    """Limits how far a file may expand. Call `spend` before each piece of work, not after."""

    def __init__(self, limit: int, unit: str, where: str, remedy: str) -> None:
        self._remaining = limit
        self._message = f"{where} expands past the limit of {limit:,} {unit}. {remedy}"

    def spend(self, amount: int) -> None:
        self._remaining -= max(amount, 0)
        if self._remaining < 0:
            raise LimitError(self._message)


def too_many_laps() -> LimitError:
    return LimitError(
        f"a ray or a cast goes round the world more than {MAX_LAPS:,} times, which is the limit. "
        "Make it shorter."
    )


def too_many_pairs() -> LimitError:
    return LimitError(
        f"a frame has more than {MAX_PAIRS:,} overlapping pairs, which is the limit. "
        "Use fewer or smaller objects, or a larger world."
    )


def too_many_path_tests() -> LimitError:
    return LimitError(
        f"the paths in a frame cross so often that the right answer takes over {MAX_PATH_TESTS:,} "
        "tests, which is the limit. Use fewer objects, or give new ids to those that jump."
    )
