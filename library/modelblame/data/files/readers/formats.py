"""Read a Parquet, CSV, JSON Lines or xlsx file into a frame, without deciding what text means."""

import codecs
import csv
import gzip
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from modelblame.contract.spelling import column_key
from modelblame.data.cells.images import images_in
from modelblame.data.cells.images.columns import BATCH_ROWS, Collector, with_images
from modelblame.data.cells.images.packs import PackWriter
from modelblame.data.cells.large import without_rows
from modelblame.data.files.parquet import from_arrow, gathered, open_part
from modelblame.data.files.readers.encodings import in_utf8
from modelblame.data.files.readers.folders import few_rows, read_parts
from modelblame.data.files.readers.json_files import json_opening, read_json
from modelblame.data.files.readers.limits import TableLimits, batch_rows
from modelblame.data.files.readers.text import is_fence, is_unnamed
from modelblame.errors import InputError, cause, listing, show
from modelblame.pieces import scratch_folder

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 30
# Only characters that XML cannot hold, and the underscore. `Order_x0020_Date` stays as it is.
_XLSX_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")
_LONGEST_ROW = 2**23
_TOTAL = re.compile(r"\s*(?:grand )?(?:totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class RawTable:
    frame: pd.DataFrame
    #: Set when every cell is still text: the separator, which bears on what a comma means.
    separator: str | None = None
    #: JSON has types, but often holds numbers as strings.
    is_json: bool = False
    exact: bool = False
    #: What the text was decoded as.
    encoding: str = "utf-8"
    #: In JSON, the keys that only some objects have.
    optional_keys: Sequence[str] = ()


def read_table(
    path: Path,
    landmark: str,
    field: str,
    limits: TableLimits | None = None,
    pack: PackWriter | None = None,
) -> RawTable:
    """Read a table whose header holds the column `landmark`. The contents decide the format.

    Its images go into the `pack`, or without one stay in memory.
    """
    reader = _Reader(landmark, field, limits or TableLimits(), pack)
    try:
        if path.is_dir():
            table = RawTable(read_parts(path, field, reader.limits, pack))
        else:
            with reader.unpacked(path) as plain:
                table = reader.read(plain)
    except (InputError, MemoryError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{field} is not text in one encoding ({cause(error)}). Save it as UTF-8.", field
        ) from error
    except OSError as error:
        raise InputError(f"{field} cannot be read ({error.strerror or error}).", field) from error
    except Exception as error:  # Each format's parser has errors of its own for a damaged file.
        raise InputError(
            f"{field} is damaged, or is not Parquet, CSV, JSON Lines or xlsx ({cause(error)}). "
            "Save it again.",
            field,
        ) from error
    reader.limits.enforce(field, rows=len(table.frame), columns=table.frame.shape[1])
    if table.frame.empty:
        raise InputError(f"{field} has no rows.", field)
    return table


@dataclass(frozen=True)
class _Reader:
    landmark: str
    field: str
    limits: TableLimits
    pack: PackWriter | None

    @contextmanager
    def unpacked(self, path: Path) -> Iterator[Path]:
        if not _start(path).startswith(b"\x1f\x8b"):
            yield path
            return
        with scratch_folder() as scratch:
            with gzip.open(path) as packed, (scratch / "table").open("wb") as plain:
                while block := packed.read(2**20):
                    plain.write(block)
                    self.limits.enforce(self.field, unpacked_bytes=plain.tell())
            yield scratch / "table"

    def read(self, path: Path) -> RawTable:
        if _start(path).startswith(b"PAR1"):
            return self.parquet(path)
        table = self.text(path)
        return replace(table, frame=with_images(table.frame, self.field, self.pack))

    def text(self, path: Path) -> RawTable:
        if _start(path).startswith(b"PK\x03\x04"):
            return self.workbook(path)
        with in_utf8(path, self.field) as (plain, encoding):
            if not json_opening(plain):
                return replace(self.delimited(plain), encoding=encoding)
            images = Collector(self.field, self.pack)
            frame, optional = read_json(plain, self.field, self.limits, images)
            return RawTable(frame, is_json=True, encoding=encoding, optional_keys=optional)

    def parquet(self, path: Path) -> RawTable:
        file = open_part(path)
        self.limits.enforce_footers(self.field, [file.metadata])
        images = Collector(self.field, self.pack)
        images.find(file.schema_arrow, lambda names: few_rows(file, names))
        batches = few_rows(file) if images.forms else file.iter_batches(batch_rows(path))
        table = self.limits.gather(self.field, batches, file.schema_arrow, images)
        return RawTable(table.frame, exact=table.exact)

    def workbook(self, path: Path) -> RawTable:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        self.limits.enforce(self.field, unpacked_bytes=size)
        from openpyxl import load_workbook  # Slow to import, and seldom needed.

        with path.open("rb") as file:
            book = load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets, size = {}, 0
            for sheet in book.worksheets:
                sheets[sheet.title], size = self.sheet(sheet, size)
        tops = {
            name: s.head(_HEADER_SEARCH_LINES).to_numpy().tolist() for name, s in sheets.items()
        }
        found = {n: line for n, top in tops.items() if (line := self.header_line(top)) is not None}
        if len(found) > 1:
            raise InputError(
                f"The sheets {listing(found)} of {self.field} each have the column "
                f"{show(self.landmark)}. Keep one of them.",
                self.field,
            )
        if not found:
            raise self.no_header(next(iter(tops.values())))
        [(name, line)] = found.items()
        return RawTable(self.named(sheets[name].iloc[line + 1 :], tops[name][line]), ",")

    def sheet(self, sheet: Any, size: int) -> tuple[pd.DataFrame, int]:
        """A sheet as text, and `size` (the bytes of the earlier sheets) with this one's added.

        Limits are checked after each row, since a small file can describe a huge table.
        """
        sheet.reset_dimensions()
        rows, width = [], 0
        for cells in sheet.iter_rows(values_only=True):
            if any(cell is not None for cell in cells):
                rows.append(["" if cell is None else _unescaped(str(cell)) for cell in cells])
                width, size = max(width, len(cells)), size + sum(map(len, rows[-1]))
                self.limits.enforce(
                    self.field,
                    rows=len(rows) - _HEADER_SEARCH_LINES,
                    columns=width,
                    unpacked_bytes=size + 8 * width * len(rows),
                )
        frame = pd.DataFrame([row + [""] * (width - len(row)) for row in rows], dtype=str)
        return frame, size + 8 * frame.size

    def delimited(self, path: Path) -> RawTable:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = [line[: 2**20] for line in islice(file, _HEADER_SEARCH_LINES)]
        splits = {mark: [_split(line, mark) for line in lines] for mark in _SEPARATORS}
        found = {m: n for m, rows in splits.items() if (n := self.header_line(rows)) is not None}
        if not found:
            raise self.no_header(max(splits.values(), key=lambda rows: sum(map(len, rows))))
        mark = max(found, key=lambda mark: len(splits[mark][found[mark]]))
        header = splits[mark][found[mark]]
        self.limits.enforce(self.field, columns=len(header))
        counts = Counter(header)
        keys = [name if counts[name] == 1 else f"{name} ({n})" for n, name in enumerate(header)]
        start = len("".join(lines[: found[mark] + 1]).encode())
        start += len(codecs.BOM_UTF8) * _start(path).startswith(codecs.BOM_UTF8)
        if start >= path.stat().st_size:
            cells = pd.DataFrame(columns=keys)
        elif 0 < lines[found[mark]].count(f"{mark} ") == len(header) - 1:
            with _without_spaces(path, start, mark) as copy:
                cells = self.cells(copy, 0, keys, mark)
        else:
            cells = self.cells(path, start, keys, mark)
        self.require_closed_quotes(path, cells)
        return RawTable(self.named(cells, header), mark)

    def cells(self, path: Path, start: int, keys: list[str], mark: str) -> pd.DataFrame:
        """The rows from the byte `start` on, as text."""
        images = Collector(self.field, self.pack)
        ragged = []

        def on_ragged(row: Any) -> str:
            if not row.text.strip(f"{mark} \t") or is_fence(row.text):
                return "skip"
            ragged.append(row)
            return "error"

        def batches(stream: Any) -> Iterator[Any]:
            rows = 0
            for batch in stream:
                if not rows:
                    images.find_in(batch[:BATCH_ROWS].to_pylist())
                self.limits.enforce(self.field, rows=(rows := rows + len(batch)))
                yield images.emptied(batch)

        (body := pa.OSFile(str(path))).seek(start)
        try:
            stream = pa.csv.open_csv(
                body,
                pa.csv.ReadOptions(column_names=keys, block_size=_LONGEST_ROW),
                pa.csv.ParseOptions(
                    delimiter=mark, newlines_in_values=True, invalid_row_handler=on_ragged
                ),
                pa.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
            )
            return from_arrow(gathered(batches(stream), stream.schema), images.columns()).frame
        except pa.ArrowInvalid as error:
            if ragged:
                raise InputError(
                    f"The header of {self.field} has {len(keys)} cells, but the line "
                    f"{show(ragged[0].text)} has {ragged[0].actual_columns}. Remove the line if it "
                    f"is not a row, or put any value that holds {show(mark)} in quotes. If the "
                    "line looks garbled, save the file as UTF-8.",
                    self.field,
                ) from error
            if "Empty CSV" in str(error):
                return pd.DataFrame(columns=keys)
            raise InputError(
                f"{self.field} has a row of more than 8 MiB, a quote that is never closed, or text "
                f"in two encodings ({error}).",
                self.field,
            ) from error

    def require_closed_quotes(self, path: Path, cells: pd.DataFrame) -> None:
        """A quote left open in the last column makes one cell of all the rows below it."""
        last = cells.iloc[-1, -1] if len(cells) else None
        if isinstance(last, str) and re.search(r"[\r\n]\s*\S", last):
            spelt = last.replace('"', '""').encode()
            with path.open("rb") as file:
                file.seek(max(path.stat().st_size - len(spelt), 0))
                runs_to_the_end = file.read() == spelt
            if runs_to_the_end:
                raise InputError(
                    f"Row {len(cells) - 1} (counted from 0) of {self.field} opens a quote that is "
                    f"never closed, at {show(last, 40)}.",
                    self.field,
                )

    def header_line(self, rows: Sequence[Sequence[str]]) -> int | None:
        """The header: the fuller of the first two lines that hold the landmark, below any title."""
        wanted = column_key(self.landmark)
        named = [n for n, row in enumerate(rows) if wanted in map(column_key, row)]
        return max(named[:2], key=lambda n: sum(map(bool, rows[n])), default=None)

    def no_header(self, rows: Sequence[Sequence[str]]) -> InputError:
        header = max(rows, key=len, default=[])
        return InputError(
            f"{self.field} has no column {show(self.landmark)}. "
            + (f"Its columns seem to be {listing(header, 30)}." if header else "It is empty."),
            self.field,
            self.landmark,
        )

    def named(self, cells: pd.DataFrame, header: Sequence[str]) -> pd.DataFrame:
        """Name the columns, and drop blank rows and the blank columns that have no name."""
        names = [name.strip() or f"Unnamed: {place}" for place, name in enumerate(header)]
        frame = cells.set_axis(names, axis=1)
        frame = frame.loc[:, [not (is_unnamed(n) and _blank(c).all()) for n, c in frame.items()]]
        if repeated := list(frame.columns[frame.columns.duplicated()].unique()):
            raise InputError(
                f"{self.field} has more than one column named {listing(repeated)}. Rename them.",
                self.field,
            )
        blank = frame
        for name in frame.columns:
            blank = blank[_blank(blank[name])]
        frame = without_rows(frame, frame.index.get_indexer(blank.index))
        if _ends_in_totals(frame):
            raise InputError(
                f"The last row of {self.field} holds the totals of the others. Remove it.",
                self.field,
            )
        return frame


def _blank(cells: pd.Series) -> pd.Series:
    return cells.str.strip() == "" if images_in(cells) is None else cells.isna()


def _ends_in_totals(frame: pd.DataFrame) -> bool:
    """Whether the last row says "Total", and in some column holds the sum of the other rows."""
    texts = [cells for _, cells in frame.items() if images_in(cells) is None]
    if len(frame) < 2 or not any(_TOTAL.fullmatch(cells.iloc[-1]) for cells in texts):
        return False
    for cells in texts:
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").fillna(0)
        if (last := numbers.iloc[-1]) and abs(numbers.iloc[:-1].sum() / last - 1) < 1e-3:
            return True
    return False


@contextmanager
def _without_spaces(path: Path, start: int, mark: str) -> Iterator[Path]:
    """A copy of rows that were typed as `a, "b, c"`. Arrow takes no space before a quote."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
    with scratch_folder() as scratch:
        with (
            path.open(encoding="utf-8", newline="") as typed,
            (scratch / "table").open("w", encoding="utf-8", newline="") as copy,
        ):
            typed.seek(start)
            rows = csv.reader(typed, delimiter=mark, skipinitialspace=True)
            csv.writer(copy, delimiter=mark).writerows(row for row in rows if any(row))
        yield scratch / "table"


def _unescaped(text: str) -> str:
    """A workbook holds a carriage return as `_x000D_`, which openpyxl leaves as it is."""
    return _XLSX_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def _split(line: str, mark: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:  # An overlong cell: such a line is data, not the header.
        return []
