"""Lay out a bar chart over time, for a template to draw as SVG."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self


@dataclass(frozen=True)
class Bar:
    start: datetime
    value: float
    #: In percent of the chart, from its top left corner.
    x: float
    y: float
    height: float


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    #: Of each bar's place, in percent of the chart.
    width: float
    #: The values at the bottom and the top. Zero is always between them.
    low: float
    high: float

    @classmethod
    def of(cls, values: Mapping[datetime, float | None], step: timedelta) -> Self:
        """By the start of each period. One that is absent or has no value leaves a gap."""
        known = {start: value for start, value in values.items() if value is not None}
        low, high = min([0, *known.values()]), max([0, *known.values()])
        first, scale = min(values), 100 / (high - low or 1)
        width = 100 / ((max(values) - first) / step + 1)
        bars = []
        for start, value in known.items():
            x, y = width * ((start - first) / step), (high - max(value, 0)) * scale
            bars.append(Bar(start, value, x, y, abs(value) * scale))
        return cls(bars, width, low, high)
