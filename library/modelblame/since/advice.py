"""What to make of the difference between two versions."""

from modelblame.arrays import Mask
from modelblame.contract.results import RankedRow
from modelblame.contract.versions import Diff


def no_blame(diff: Diff, has_bugs: bool) -> str:
    """Why no row of this version is blamed."""
    if not has_bugs:
        none = "No bug is new: no stored bug or holdout row went from right to wrong."
        return none if diff.rows else f"{none} {_same_tables(diff)}"
    if diff.rows:
        return "Rows were only removed. A fix with since ranks those that explain the bugs."
    return _same_tables(diff)


def on_corrections(corrected: Mask) -> list[str]:
    said = (
        f"{corrected.sum():,} changed rows now agree with the rest of the table, and did not "
        "before. That is a correction, so they are not blamed. Check whether the bugs and the "
        "holdout still have the old mistake."
    )
    return [said] if corrected.any() else []


def _same_tables(diff: Diff) -> str:
    if diff.settings:
        return "The tables are the same and only settings differ, so no row is to blame."
    return (
        "The tables and the recorded settings are the same, so no row is to blame. The versions "
        "can differ by row order, by chance in training, or by something that neither records."
    )


def advice_on(diff: Diff, ranking: list[RankedRow]) -> list[str]:
    changes, lines = {row.change for row in ranking}, []
    if not ranking:
        lines.append("No changed row explains these bugs." if diff.rows else _same_tables(diff))
    if "edited" in changes:
        lines.append(
            "An edited row's fault may be in its features, which no new label mends: restore its "
            "values at their source, or remove it."
        )
    if "removed" in changes:
        lines.append(
            "The removed rows supported these predictions in the earlier version. If they were "
            "dropped by mistake, put them back and register again."
        )
    if diff.rows and diff.settings:
        lines.append("Settings differ too, and may be the cause.")
    return lines
