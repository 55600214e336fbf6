"""Print results as the Markdown tables that docs/ holds."""

import numpy as np


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def percent(values):
    """The mean and its standard error."""
    values = 100 * np.asarray(values, dtype=float)
    return f"{values.mean():.1f}% ± {values.std(ddof=1) / np.sqrt(len(values)):.1f}"


def share_removed(before, after):
    """`1 - sum(after) / sum(before)`, with the standard error of a ratio of means."""
    before, after = np.asarray(before), np.asarray(after)
    ratio = after.sum() / before.sum()
    error = (after - ratio * before).std(ddof=1) / np.sqrt(len(before)) / before.mean()
    return f"{100 * (1 - ratio):.1f}% ± {100 * error:.1f}"
