"""Cells as the plain values that JSON can hold."""

from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from modelblame.contract.signature import INFINITIES


def plain(value: Any) -> Any:
    """A cell as JSON can hold it. A gap is None, and an infinity is spelt out."""
    if isinstance(value, str | bool):
        return value
    if isinstance(value, list | tuple | np.ndarray):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if pd.isna(value):
        return None
    if isinstance(value, np.datetime64):
        value = pd.Timestamp(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float | np.floating | Decimal):
        return INFINITIES.get(float(value), float(value))
    if isinstance(value, timedelta | np.timedelta64):
        return str(value)
    return (
        value.item()
        if isinstance(value, np.integer | np.bool_)
        else (value if isinstance(value, int) else str(value))
    )


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    names = [str(name) for name in frame.columns]
    rows = frame.to_numpy(dtype=object).tolist()
    return [dict(zip(names, map(plain, row), strict=True)) for row in rows]
