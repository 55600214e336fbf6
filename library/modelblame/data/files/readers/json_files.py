"""Read JSON Lines, or one JSON array of objects."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from modelblame.data.cells.images.columns import BATCH_ROWS, Collector
from modelblame.data.cells.large import assigned
from modelblame.data.files.readers.limits import TableLimits
from modelblame.data.files.readers.numbers import LARGEST_EXACT_FLOAT, integers
from modelblame.data.files.readers.text import is_fence
from modelblame.errors import InputError, show
from modelblame.pieces import require_memory

# Comments are not JSON, but a file that opens with one is still meant to be.
_OPENING = re.compile(r"(?:\s*(?:```|~~~|//|#).*\n)*\s*(\{|\[(?=\s*\{))")
# What Python takes to hold one member of an object.
_VALUE_BYTES = 80


def json_opening(path: Path) -> str | None:
    """The `{` or `[` that a UTF-8 file of JSON objects opens with. None for any other file."""
    with path.open(encoding="utf-8-sig") as file:
        found = _OPENING.match(file.read(2**16))
    return found[1] if found else None


def json_lines(path: Path) -> Iterator[str]:
    """The file's lines. Those of a Markdown fence are blanked, so the others keep their numbers."""
    with path.open(encoding="utf-8-sig") as file:
        yield from ("\n" if is_fence(line) else line for line in file)


def read_json(
    path: Path, field: str, limits: TableLimits, images: Collector
) -> tuple[pd.DataFrame, list[str]]:
    """The table, and the keys that only some of its objects have."""
    with path.open("rb") as raw:
        values = sum(block.count(b'":') for block in iter(lambda: raw.read(2**20), b""))
    require_memory(_VALUE_BYTES * values, "JSON, unlike Parquet or CSV,", field)
    rows: list[dict[str, Any]] = []
    objects = _objects(path, field, limits)
    while some := list(islice(objects, BATCH_ROWS)):
        if not rows:
            images.find_in(some)
        for name in images.forms:
            images.add(name, [row.get(name) for row in some])
            some = [row | {name: None} for row in some]
        rows += some
    names = Counter(name for row in rows for name in row)
    frame = pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in names})
    frame = assigned(frame, images.columns()).dropna(how="all").reset_index(drop=True)
    return frame, [name for name, count in names.items() if count < len(rows)]


def _objects(path: Path, field: str, limits: TableLimits) -> Iterator[dict[str, Any]]:
    first = next(filter(str.strip, json_lines(path)))
    if json_opening(path) == "[" or first.strip() == "{":  # One document, over several lines.
        whole = _parsed("".join(json_lines(path)), 1, field)
        rows: Iterable[Any] = whole if isinstance(whole, list) else [whole]
    else:
        lines = enumerate(json_lines(path), 1)
        rows = (_parsed(line.rstrip(), number, field) for number, line in lines if line.strip())
    names: set[str] = set()
    for count, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise InputError(
                f"Row {count - 1} (counted from 0) of {field} is {show(row)}, not an object.", field
            )
        names.update(row)
        limits.enforce(field, rows=count, columns=len(names), unpacked_bytes=8 * count * len(names))
        yield row


def _parsed(text: str, first_line: int, field: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        near = text[max(error.pos - 20, 0) : error.pos + 20]
        raise InputError(
            f"Line {first_line + error.lineno - 1} of {field} is not JSON ({error.msg}, near "
            f"{show(near)}). JSON has no comments, and no comma after a last item. JSON Lines has "
            "one object on each line.",
            field,
        ) from error


def _column(values: list[Any]) -> pd.Series:
    """pandas would make floats of whole numbers that have a gap, and so round the long ones."""
    kinds = set(map(type, values))
    if int not in kinds or not kinds <= {int, float, type(None)}:
        return pd.Series(values)
    if float in kinds and all(abs(v) <= LARGEST_EXACT_FLOAT for v in values if type(v) is int):
        return pd.Series(values)
    spelt = pd.Series([None if v is None or v != v else str(v) for v in values])
    whole = None if float in kinds else integers(spelt.dropna(), spelt.index)
    return spelt if whole is None else whole
