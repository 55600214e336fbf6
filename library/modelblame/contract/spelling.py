"""When two spellings mean the same column or the same label."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from modelblame.errors import InputError, listing, show

_TRUTH = {"true": 1.0, "false": 0.0}


def column_key(name: Any) -> str:
    return re.sub(r"[\s_]+", "_", str(name).strip()).casefold()


def match_columns(wanted: Iterable[str], present: Iterable[str]) -> dict[str, str]:
    """Map each wanted name to the column that spells it, exactly or but for case and spaces."""
    wanted, present = list(wanted), list(present)
    exact = set(wanted) & set(present)
    found = {name: name for name in exact}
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


def value_key(value: Any) -> float | str:
    """Equal for `1`, `1.0`, `"1,0"` and `"TRUE"`, and for `"Late "` and `"late"`."""
    text = str(value).strip().casefold()
    try:
        return _TRUTH[text] if text in _TRUTH else float(re.sub(r",(?=0{1,2}$)", ".", text))
    except ValueError:
        return text


def find_value(value: Any, choices: Sequence[Any]) -> int | None:
    """The position of the one choice that `value` spells, or None."""
    for same in (str, value_key):
        key = same(value)
        found = [place for place, choice in enumerate(choices) if same(choice) == key]
        if len(found) == 1:
            return found[0]
    return None
