"""Read a Parquet, CSV, JSON Lines or xlsx file into a frame, without deciding what text means."""

import codecs
import csv
import gzip
import json
import math
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from modelblame.contract.spelling import column_key
from modelblame.data.images import images_in
from modelblame.data.images.columns import BATCH_ROWS, Collector, assigned, with_images
from modelblame.data.images.packs import PackWriter
from modelblame.data.large import with_columns, without_rows
from modelblame.data.parquet import from_arrow, gathered, open_part
from modelblame.data.readers.folders import few_rows, read_parts
from modelblame.data.readers.limits import TableLimits, batch_rows
from modelblame.errors import InputError, cause, listing, show
from modelblame.pieces import require_memory, scratch_folder

__all__ = ["RawTable", "TableLimits", "as_utf8", "read_table"]

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 30
# What Python takes to hold one member of an object.
_JSON_VALUE_BYTES = 80


@dataclass(frozen=True)
class RawTable:
    frame: pd.DataFrame
    #: Set when every cell is still text: the separator, which bears on what a comma means.
    separator: str | None = None
    #: JSON has types, but often holds numbers as strings.
    is_json: bool = False
    exact: bool = False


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
    except Exception as error:  # Each format's parser has errors of its own for a damaged file.
        raise InputError(
            f"{field} cannot be read as Parquet, CSV, JSON Lines or xlsx ({cause(error)}).", field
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
        with _in_utf8(path, self.field) as plain:
            start = _start(plain, 2**16).removeprefix(codecs.BOM_UTF8)
            if opening := re.match(rb"\s*(\{|\[\s*\{)", start):
                return self.json(plain, lines=opening[1] == b"{")
            return self.delimited(plain)

    def parquet(self, path: Path) -> RawTable:
        file = open_part(path)
        self.limits.enforce_footers(self.field, [file.metadata])
        images = Collector(self.field, self.pack)
        images.find(file.schema_arrow, lambda names: few_rows(file, names))
        batches = few_rows(file) if images.forms else file.iter_batches(batch_rows(path))
        table = self.limits.gather(self.field, batches, file.schema_arrow, images)
        return RawTable(table.frame, exact=table.exact)

    def json(self, path: Path, lines: bool) -> RawTable:
        rows: list[dict[str, Any]] = []
        images = Collector(self.field, self.pack)
        with path.open("rb") as raw:
            values = sum(block.count(b'":') for block in iter(lambda: raw.read(2**20), b""))
        require_memory(_JSON_VALUE_BYTES * values, "JSON, unlike Parquet or CSV,", self.field)
        with path.open(encoding="utf-8-sig") as file:
            objects = self.objects(
                map(json.loads, filter(str.strip, file)) if lines else json.load(file)
            )
            while some := list(islice(objects, BATCH_ROWS)):
                if not rows:
                    images.find_in(some)
                for name in images.forms:
                    images.add(name, [row.get(name) for row in some])
                    some = [row | {name: None} for row in some]
                rows += some
        frame = assigned(pd.DataFrame(rows), images.columns())
        return RawTable(frame.dropna(how="all").reset_index(drop=True), is_json=True)

    def objects(self, rows: Iterable[Any]) -> Iterator[dict[str, Any]]:
        names: set[str] = set()
        for count, row in enumerate(rows, 1):
            if not isinstance(row, dict):
                raise ValueError(f"row {count - 1} is not an object")
            names.update(row)
            self.limits.enforce(
                self.field, rows=count, columns=len(names), unpacked_bytes=8 * count * len(names)
            )
            yield row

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
        """Row by row: a far cell, or a shared string, makes a small file stand for a huge table.

        `size` is that of the sheets before, and comes back with this one's added.
        """
        sheet.reset_dimensions()
        rows, width = [], 0
        for cells in sheet.iter_rows(values_only=True):
            if any(cell is not None for cell in cells):
                rows.append(["" if cell is None else str(cell) for cell in cells])
                width, size = max(width, len(cells)), size + sum(map(len, rows[-1]))
                self.limits.enforce(
                    self.field,
                    rows=len(rows) - _HEADER_SEARCH_LINES,
                    columns=width,
                    unpacked_bytes=size + 8 * width * len(rows),
                )
        frame = pd.DataFrame(rows, dtype=object).fillna("").astype(str)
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
        empty = start >= path.stat().st_size
        cells = pd.DataFrame(columns=keys) if empty else self.cells(path, start, keys, mark)
        if 0 < lines[found[mark]].count(f"{mark} ") == len(header) - 1:  # Typed as `a, b, c`.
            texts = (key for key in keys[1:] if images_in(cells[key]) is None)
            cells = with_columns(cells, ((key, cells[key].str.removeprefix(" ")) for key in texts))
        return RawTable(self.named(cells, header), mark)

    def cells(self, path: Path, start: int, keys: list[str], mark: str) -> pd.DataFrame:
        (body := pa.OSFile(str(path))).seek(start)
        stream = pa.csv.open_csv(
            body,
            pa.csv.ReadOptions(column_names=keys, block_size=2**23),
            pa.csv.ParseOptions(
                delimiter=mark,
                newlines_in_values=True,
                invalid_row_handler=lambda row: "error" if row.text.strip(f"{mark} \t") else "skip",
            ),
            pa.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
        images = Collector(self.field, self.pack)

        def batches() -> Iterator[Any]:
            rows = 0
            for batch in stream:
                if not rows:
                    images.find_in(batch[:BATCH_ROWS].to_pylist())
                self.limits.enforce(self.field, rows=(rows := rows + len(batch)))
                yield images.emptied(batch)

        return from_arrow(gathered(batches(), stream.schema), images.columns()).frame

    def header_line(self, rows: Sequence[Sequence[str]]) -> int | None:
        """The first line that names the landmark; above it stand titles and notes."""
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
        """Name the columns; drop blank rows, and unnamed columns such as a saved pandas index."""
        names = [name.strip() for name in header]
        keep = [bool(name) and not name.startswith("Unnamed: ") for name in names]
        if self.landmark in names and not keep[names.index(self.landmark)]:
            keep[names.index(self.landmark)] = True
        frame = cells.set_axis(names, axis=1).loc[:, keep]
        if repeated := list(frame.columns[frame.columns.duplicated()].unique()):
            raise InputError(
                f"{self.field} has more than one column named {listing(repeated)}. Rename them.",
                self.field,
            )
        blank = frame
        for name in frame.columns:
            own = blank[name]
            blank = blank[own.str.strip() == "" if images_in(own) is None else own.isna()]
        return without_rows(frame, frame.index.get_indexer(blank.index))


def _start(path: Path, size: int = 256) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


@contextmanager
def _in_utf8(path: Path, field: str) -> Iterator[Path]:
    """The file itself, which is then never held whole, or else a copy in UTF-8."""
    if _is_utf8(path):
        yield path
        return
    require_memory(3 * path.stat().st_size, "Text that is not in UTF-8", field)
    with scratch_folder() as scratch:
        (scratch / "table").write_bytes(as_utf8(path, field))
        yield scratch / "table"


def _is_utf8(path: Path) -> bool:
    with path.open(encoding="utf-8", newline="") as file:
        try:
            while file.read(2**20):
                pass
        except UnicodeDecodeError:
            return False
    return True


def as_utf8(path: Path, field: str) -> bytes:
    """A text file in UTF-8, UTF-16 or Windows-1252, without its byte-order mark."""
    # The first of these that decodes the whole file wins. Judging how odd the text looks would
    # take a table of codes and symbols for another encoding.
    text = charset_normalizer.from_path(
        path,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if text is None:
        raise InputError(
            f"{field} is not Parquet, xlsx, or text in UTF-8, UTF-16 or Windows-1252. "
            "Save it as CSV UTF-8.",
            field,
        )
    return str(text).encode()


def _split(line: str, mark: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=mark, skipinitialspace=True), [])
    except csv.Error:  # An overlong cell: such a line is data, not the header.
        return []
