"""Excel workbooks, through pandas. The first sheet that holds a table of boxes is read."""

import io
import warnings
import zipfile
from dataclasses import replace
from pathlib import Path

from ....core import InputError, LimitError
from ....core.errors import quote
from ....core.limits import MAX_WORKBOOK_BYTES
from ...scene import Options, Scene
from .delimited import read_delimited
from .header import find_header


def read_workbook(path: Path, options: Options) -> Scene:
    texts = _sheets_as_csv(path)
    tables = [name for name, text in texts.items() if _has_boxes(text, path, options)]
    name, *others = tables or list(texts)[:1]
    try:
        scene = read_delimited(io.StringIO(texts[name]), path, options, len(texts[name]))
    except InputError as error:
        raise InputError(str(error).replace(", line ", f", sheet {quote(name)}, row ", 1)) from None
    note = (
        f"{path}: read the sheet {quote(name)}, and not {', '.join(map(quote, others))}. To "
        "read another, move it to the front."
    )
    return replace(scene, notes=(*scene.notes, note)) if others else scene


def _has_boxes(text: str, path: Path, options: Options) -> bool:
    try:
        return bool(find_header(text[: 1 << 17], path, options))
    except InputError:
        return False


def _sheets_as_csv(path: Path) -> dict[str, str]:
    import pandas as pd

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{path} unpacks to {size:,} bytes, past the limit of "
                f"{MAX_WORKBOOK_BYTES:,}. Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):
            sheets = pd.read_excel(
                path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except ImportError:
        raise InputError(
            f"{path}: workbooks need the extra `tables`. Run: pip install openpyxl"
        ) from None
    except InputError:
        raise
    except Exception as error:  # openpyxl reports a damaged file by whatever goes wrong first
        raise InputError(
            f"{path}: not a whole workbook ({error}). Save it again as .xlsx."
        ) from None
    return {
        str(name): sheet.replace("\n", " ", regex=True).to_csv(
            index=False, header=False, lineterminator="\n"
        )
        for name, sheet in sheets.items()
    }
