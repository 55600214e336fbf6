"""Numbers as a sentence shows them."""

import numpy as np


def figure(value: float | None, digits: int = 4) -> str:
    """So many significant digits, or the whole number: 10,000 and 0.00001667.

    Only a number that would be too long to read gets an exponent.
    """
    if value is None:
        return ""
    if not 1e-9 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    if abs(float(f"{value:.{digits}g}")) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")
