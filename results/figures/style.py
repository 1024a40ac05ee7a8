"""The look of every picture: one colour for each strategy, and names drawn as they are written."""

import io
import logging
import warnings
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ...core.text import one_line
from ..store.folder import write_atomically
from ..text.numbers import short

# The colour-blind safe palettes of Okabe and Ito, and of Paul Tol. No palette keeps twenty colours
# apart, so each strategy has a marker too.
_BUILTIN_STYLES = {
    "brute": ("#000000", "o"),
    "layers": ("#E69F00", "v"),
    "grid": ("#009E73", "s"),
    "quadtree": ("#0072B2", "^"),
    "quadtree-split": ("#56B4E9", "D"),
    "quadtree-dynamic": ("#CC79A7", "P"),
    "sweep": ("#999933", "<"),
    "grid-multi": ("#117733", "X"),
    "hash": ("#44AA99", "h"),
    "quadtree-loose": ("#332288", "d"),
    "bvh-dynamic": ("#AA4499", "p"),
    "bvh-packed": ("#882255", ">"),
    "strips": ("#D55E00", "H"),
    "sleeping": ("#DDAA33", "8"),
    "auto": ("#CC3311", "*"),
}
_OTHER_COLOURS = (
    "#EE7733",
    "#EE3377",
    "#666666",
    "#997700",
    "#6699CC",
    "#994455",
    "#004488",
    "#BBAA33",
)
_MARKERS = "osD^vPX<"
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 3)))
GUIDE, ALARM = "#777777", "#BB5566"
_BASE_FONT = "DejaVu Sans"
_RC_PARAMS: Any = {
    "text.parse_math": False,  # A `$` in a name is a dollar sign, and starts no formula.
    "svg.fonttype": "none",
    "svg.hashsalt": "cbench",
    "font.family": [_BASE_FONT, "sans-serif"],
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 11,
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
}


def line_styles(strategies: Iterable[str]) -> dict[str, Any]:
    """A style for each spec. Variants of one strategy share its colour, and differ in dashes."""
    seen, styles = Counter(), {}
    for spec in strategies:
        name = spec.partition(":")[0].lower().replace("octree", "quadtree")
        checksum = zlib.crc32(spec.encode())
        colour, marker = _BUILTIN_STYLES.get(name) or (
            _OTHER_COLOURS[checksum % 8],
            _MARKERS[checksum // 8 % 8],
        )
        variant = seen[colour]
        seen[colour] += 1
        styles[spec] = {
            "color": colour,
            "marker": marker if variant < len(_DASHES) else _MARKERS[variant // len(_DASHES) % 8],
            "linestyle": _DASHES[variant % len(_DASHES)],
            "markersize": 8 if marker == "*" else 5,
        }
    return styles


def fill_colours(strategies: Iterable[str]) -> dict[str, str]:
    """A colour of its own for each spec, for areas, which dashes cannot tell apart."""
    colours = {spec: style["color"] for spec, style in line_styles(strategies).items()}
    spare = cycle(
        [each for each in _OTHER_COLOURS if each not in colours.values()] or _OTHER_COLOURS
    )
    used = set()
    for spec, colour in colours.items():
        if colour in used:
            colours[spec] = next(spare)
        used.add(colour)
    return colours


def shorten(name: str, max_chars: int = 48) -> str:
    name = one_line(name)
    return (
        name
        if len(name) <= max_chars
        else f"{name[: max_chars // 3]}…{name[-(2 * max_chars // 3 - 1) :]}"
    )


def log_axis(axis: Any) -> None:
    """Label a logarithmic axis with plain numbers. Call this once its limits are final."""
    low, high = axis.get_view_interval()
    if high / low > 6:
        steps = (1,) if high / low > 300 else (1, 2, 5)
        axis.set_major_locator(LogLocator(subs=steps, numticks=12))
    else:  # So short an axis may hold hardly any of those numbers.
        axis.set_major_locator(MaxNLocator(9, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda v, _: short(v) if v >= 1000 else f"{v:g}"))
    axis.set_minor_locator(NullLocator())  # Minor ticks would double the time that drawing takes.


@contextmanager
def drawing() -> Iterator[None]:
    """Apply cbench's style, so that the user's own matplotlibrc does not change the pictures."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_RC_PARAMS)
        yield


def new_figure(width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


@cache
def _font_characters(path: str) -> frozenset[str]:
    with suppress(OSError, RuntimeError):
        return frozenset(map(chr, font_manager.get_font(path).get_charmap()))
    return frozenset()


def _choose_fonts(text: Text) -> set[str]:
    """Give a text the installed fonts that it needs. Return the characters that no font has."""
    missing = set(text.get_text()) - {"\n"} - _font_characters(font_manager.findfont(_BASE_FONT))
    families = [_BASE_FONT]
    for font in font_manager.fontManager.ttflist:
        if not missing:
            break
        usable = font.style == "normal" and "last" not in font.name.lower()
        if usable and missing & _font_characters(font.fname):
            families.append(font.name)
            missing -= _font_characters(font.fname)
    text.set_fontfamily([*families, "sans-serif"])
    return missing


def render(figure: Figure, kind: str, dpi: float = 150) -> bytes:
    """Render a PNG or an SVG. A PNG escapes characters that no font has; an SVG keeps them."""
    originals = {}
    for text in figure.findobj(Text):
        if isinstance(text, Text) and not text.get_text().isascii():
            missing = _choose_fonts(text)
            if missing and kind != "svg":
                originals[text] = text.get_text()
                escapes = {ord(letter): ascii(letter)[1:-1] for letter in missing}
                text.set_text(text.get_text().translate(escapes))
    buffer = io.BytesIO()
    extra: Any = {"metadata": {"Date": None}} if kind == "svg" else {}
    figure.savefig(buffer, format=kind, dpi=dpi, **extra)
    for text, original in originals.items():
        text.set_text(original)
    return buffer.getvalue()


def save(figure: Figure, stem: Path) -> list[Path]:
    paths = [stem.with_name(f"{stem.name}.{kind}") for kind in ("png", "svg")]
    for path in paths:
        write_atomically(path, render(figure, path.suffix[1:]))
        figure.set_layout_engine("none")  # Layout is half the cost, and need not be done twice.
    return paths
