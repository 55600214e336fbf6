"""Write a table as CSV, JSON Lines or xlsx, with every cell exactly as it is."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import IO, Any

import numpy as np
import pandas as pd

from modelblame.data.cells import vectors
from modelblame.data.cells.values import as_text, cells_of, is_compound, lossless, slices
from modelblame.errors import InputError, show

_FORMULA = re.compile(r"[\t\r]|\s*[=@+-].", re.DOTALL)
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_575, 16_384, 32_767
# A spreadsheet keeps 15 digits of a number.
_XLSX_INTEGERS = 10**15
# What XML cannot hold, and an underscore that would be read as the start of an escape.
_XLSX_ESCAPED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def json_lines(frame: pd.DataFrame, optional_keys: Sequence[str] = ()) -> Iterator[bytes]:
    """The file's content, a slice of rows at a time. A row leaves out an optional key's gap."""
    names = [str(name) for name in frame.columns]
    for rows in slices(frame):
        columns = (map(lossless, cells_of(cells)) for _, cells in frame.iloc[rows].items())
        records = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
        for record, key in product(records, optional_keys):
            if record.get(key) is None:
                record.pop(key, None)
        yield "".join(f"{json.dumps(record)}\n" for record in records).encode()


def csv_lines(frame: pd.DataFrame, spreadsheet: bool | None) -> Iterator[bytes]:
    """The file's content, a slice of rows at a time.

    For a `spreadsheet`, text that it would run as a formula gets an apostrophe before it. That
    alters the text, so if the table has any, None raises `InputError` before anything is written.
    """
    if spreadsheet is None:
        _require_no_formulas(frame)
    return (_csv_part(frame.iloc[rows], spreadsheet, not rows.start) for rows in slices(frame))


def _csv_part(part: pd.DataFrame, spreadsheet: bool | None, header: bool) -> bytes:
    def column(cells: pd.Series) -> pd.Series:
        if _is_numpy_number(cells.dtype):  # A float16's shortest spelling is far from its value.
            return cells.astype(np.float64) if cells.dtype == np.float16 else cells
        texts = _texts(cells)
        return pd.Series(map(_guarded, texts) if spreadsheet else texts, cells.index, object)

    spelt = pd.DataFrame({name: column(cells) for name, cells in part.items()}, copy=False)
    spelt = spelt.rename(columns=_guarded) if spreadsheet else spelt
    # With CRLF, a lone carriage return in a cell is quoted too, and cannot start a row.
    return str(spelt.to_csv(header=header, index=False, lineterminator="\r\n")).encode()


def _require_no_formulas(frame: pd.DataFrame) -> None:
    for name, cells in frame.items():
        spelt = () if _is_numpy_number(cells.dtype) or is_compound(cells.dtype) else slices(frame)
        texts = (text for rows in spelt for text in _texts(cells.iloc[rows]))
        if found := name if _is_formula(name) else next(filter(_is_formula, texts), None):
            raise InputError(
                f"A spreadsheet would run {show(found, 40)}, in the column {show(name)}, as a "
                "formula. Say what the CSV file is for: spreadsheet=false (--exact) keeps every "
                "cell as it is, for training, and spreadsheet=true (--spreadsheet) puts an "
                "apostrophe before such text. Or take Parquet or xlsx, which are exact and safe.",
                "spreadsheet",
            )


def _is_formula(text: Any) -> bool:
    return isinstance(text, str) and bool(_FORMULA.match(text)) and not _NUMBER.fullmatch(text)


def _guarded(text: Any) -> Any:
    return f"'{text}" if _is_formula(text) else text


def _is_numpy_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _texts(cells: pd.Series) -> list[Any]:
    """Numbers and truth values as they are, None for a gap, and anything else as text."""
    if vectors.shape_of(cells.dtype) and vectors.are_whole(cells):
        return list(vectors.to_json(cells))
    return [_scalar(cell) for cell in cells_of(cells)]


def _scalar(cell: Any) -> Any:
    if isinstance(cell, float | np.floating):
        return None if math.isnan(cell) else float(cell)
    return as_text(cell) if isinstance(value := lossless(cell), list | dict) else value


def write_xlsx(frame: pd.DataFrame, file: IO[bytes]) -> None:
    """Text is never a formula. A value that a spreadsheet would round is written as text."""
    from openpyxl import Workbook  # Slow to import, and seldom needed.
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _XLSX_ROWS or frame.shape[1] > _XLSX_COLUMNS:
        raise InputError(
            f"The table has {len(frame):,} rows and {frame.shape[1]:,} columns, but xlsx holds at "
            f"most {_XLSX_ROWS:,} and {_XLSX_COLUMNS:,}. Take Parquet or CSV.",
            "format",
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("table")

    def cell(column: str, value: Any) -> Any:
        if value is None or isinstance(value, bool):
            return value
        made = WriteOnlyCell(sheet, _xlsx_text(value, column))
        # openpyxl would take `=A1` for a formula, and write only 16 digits of a float.
        made.data_type = "n" if _is_xlsx_number(value) else "s"
        return made

    names = [str(name) for name in frame.columns]
    try:
        sheet.append(list(map(cell, names, names)))
        for rows in slices(frame):
            for row in zip(*(_texts(cells) for _, cells in frame.iloc[rows].items()), strict=True):
                sheet.append(list(map(cell, names, row)))
    finally:
        book.save(file)  # Only this removes the sheet's temporary file.


def _is_xlsx_number(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < _XLSX_INTEGERS
    return isinstance(value, float) and math.isfinite(value)


def _xlsx_text(value: Any, column: str) -> str:
    text = _XLSX_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value))
    if len(text.encode("utf-16-le")) > 2 * _XLSX_CHARACTERS:
        raise InputError(
            f"The column {show(column)} has a cell of {len(text):,} characters, but xlsx holds at "
            f"most {_XLSX_CHARACTERS:,}. Take Parquet or CSV.",
            "format",
        )
    return text
