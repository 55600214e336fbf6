"""When two spellings mean the same column or the same label."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from modelblame.errors import InputError, listing, show

_TRUTH = {"true": "1", "false": "0"}


def column_key(name: Any) -> str:
    return folded(re.sub(r"[\s_]+", "_", str(name).strip()))


def match_columns(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to the column that spells it, exactly or but for case and spaces."""
    wanted, present = list(wanted), list(present)
    exact = set(wanted) & set(present)
    found = {name: name for name in exact}
    if len(exact) == len(wanted):
        return found
    loose: dict[str, list[str]] = {}
    for name in present:
        if name not in exact:
            loose.setdefault(column_key(name), []).append(name)
    for name in wanted:
        candidates = [] if name in exact else loose.get(column_key(name), [])
        if len(candidates) > 1:
            raise InputError(
                f"{listing(candidates)} could each be the column {show(name)}; keep one of them.",
                name,
            )
        if candidates:
            found[name] = candidates.pop()
    return found


def folded(text: str) -> str:
    """Text without its letter case, in one Unicode form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", text).casefold())


def read_number(value: Any) -> Decimal | None:
    """The exact number that a value is or spells, such as 1 for `"1,0"` and for `"TRUE"`."""
    text = str(value).strip().casefold()
    try:
        number = Decimal(_TRUTH.get(text, re.sub(r",(?=0{1,2}$)", ".", text)))
    except InvalidOperation:
        return None
    return None if number.is_nan() or "_" in text else number


def value_key(value: Any) -> Decimal | str:
    """Equal for `1`, `1.0`, `"1,0"` and `"TRUE"`, and for `"Late "` and `"late"`."""
    number = read_number(value)
    return folded(str(value).strip()) if number is None else number


def find_value(value: Any, choices: Sequence[Any]) -> int | None:
    """The position of the one choice that `value` spells, or None."""
    for same in (str, _composed, value_key):
        key = same(value)
        found = [place for place, choice in enumerate(choices) if same(choice) == key]
        if len(found) == 1:
            return found[0]
    return None


def _composed(value: Any) -> str:
    return unicodedata.normalize("NFC", str(value))
