"""Read a column of text as times."""

import re
from datetime import UTC, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

import pandas as pd

from modelblame.arrays import spaced
from modelblame.data.cells.values import as_texts
from modelblame.data.files.readers.text import GAPS, all_match, refusal, without
from modelblame.errors import show

_OFFSET = r"(?:Z|(?::\d\d(?:\.\d+)?) ?[+-]\d\d(?::?\d\d)?)$"
_ISO_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d.*)?"
_ANY_TIME = (
    r"(?:\d{1,4}[-/. ]+(?:\d\d?|[A-Za-z]{3,9})|[A-Za-z]{3,9}\.? \d\d?)[-/., ]+\d{1,4}(?:[ T].*)?"
)
_LARGE_ZONES = (
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("Europe/London", "Europe/Paris", "Europe/Athens", "Australia/Sydney"),
)


def as_times(column: pd.Series, name: str, field: str) -> pd.Series | None:
    """A text column as times, or None if it does not look like them."""
    cells = without(as_texts(column).str.strip(), GAPS)
    if not cells.count() or not all_match(cells.dropna(), _ANY_TIME):
        return None
    return read_times(cells, f"the column {show(name)} of {field}", field)


def read_times(cells: pd.Series, place: str, field: str) -> pd.Series:
    """Read ISO 8601, or another spelling where the whole column allows only one reading.

    Times with offsets keep their local clock, if one zone has all those offsets.
    """
    filled = cells.dropna()
    if all_match(filled, _ISO_TIME):
        zoned = filled.str.contains(_OFFSET).any()
        times = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=bool(zoned))
        readings = [times.dt.tz_convert(_zone(cells[times.notna()])) if zoned else times]
    else:
        readings = [_reading(cells, day_first) for day_first in (False, True)]
    whole = [times for times in readings if times.count() == len(filled)]
    if not whole:
        unread = max(readings, key=lambda times: times.count()).isna()
        raise refusal(filled[unread[filled.index]], place, "a date", field)
    if not whole[0].equals(whole[-1]):
        unclear = filled[(whole[0] != whole[-1])[filled.index]]
        raise refusal(unclear, place, "clear about day and month: write it as 2024-01-31", field)
    return whole[0]


def with_own_offsets(cells: pd.Series) -> pd.Series:
    """ISO 8601 text as objects, since a column of times has only one zone."""
    filled = without(cells, GAPS).dropna()
    return pd.Series(map(pd.Timestamp, filled), filled.index, dtype=object).reindex(cells.index)


def _zone(cells: pd.Series) -> tzinfo:
    """The times' one offset, else a zone whose rules give each its offset, else UTC."""
    each_offset = ~cells.str[-6:].str.replace(r"^[^+-]*", "", regex=True).duplicated()
    sample = [*cells[each_offset], *cells.iloc[spaced(len(cells), 5000)]]
    times = [pd.Timestamp(cell).to_pydatetime(False) for cell in sample]
    offsets = {time.utcoffset() for time in times}
    if None in offsets or not offsets:
        return UTC
    if len(offsets) == 1:
        return timezone(offsets.pop())
    # Many zones share their rules for a while. Those of large places are the likeliest to last.
    for name in sorted(available_timezones(), key=lambda name: (name not in _LARGE_ZONES, name)):
        zone = ZoneInfo(name)
        if all(time.astimezone(zone).utcoffset() == time.utcoffset() for time in times):
            return zone
    return UTC


def _reading(cells: pd.Series, day_first: bool) -> pd.Series:
    def read(cell: str) -> Any:
        if parts := re.match(r"(\d\d?)\D(\d\d?)\D\d", cell):
            if int(parts[2 if day_first else 1]) > 12:  # The parser would swap them silently.
                return pd.NaT
            return pd.to_datetime(cell, dayfirst=day_first, format="mixed", errors="coerce")
        return pd.to_datetime(cell, format="mixed", errors="coerce")

    return pd.to_datetime(cells.map({cell: read(cell) for cell in cells.dropna().unique()}))
