"""Numbers as a sentence shows them."""

import numpy as np


def figure(number: float) -> str:
    """Four significant digits or the whole number, never with an exponent: 10,000 and 0.01667."""
    if abs(number) >= 1000:
        return f"{number:,.0f}"
    return np.format_float_positional(number, 4, fractional=False, trim="-")
