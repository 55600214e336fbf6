"""A version, what it carried over, and how it differs from an earlier one."""

from typing import Any

from modelblame.contract.resources import ModelResult
from modelblame.contract.versions import Carried, Diff
from modelblame.reporting.wording.outcomes import describe_refit
from modelblame.reporting.wording.values import count

_MOST_SETTINGS = 20


def describe_carried(carried: Carried) -> list[str]:
    fates = {
        "applied": carried.applied,
        "already made in the table": carried.already_made,
        "stale": carried.stale,
        "absent": carried.absent,
    }
    said = ", ".join(f"{rows:,} {fate}" for fate, rows in fates.items() if rows)
    lines = [f"Earlier decisions at registration, by row: {said}."] if said else []
    if carried.left_alone:
        rows = count(carried.left_alone, "other row")
        lines.append(
            f"At registration, {rows} met a carried repair's condition and were left alone. "
            "Repeat the repair to change those too."
        )
    return lines


def describe_model(model: ModelResult) -> list[str]:
    facts = f"{model.estimator} on {count(model.rows, 'row')}; table check: {model.table_check}."
    return [facts, *(describe_refit(model.refit) if model.refit else ())]


def describe_diff(diff: Diff, since: str | None) -> str:
    opening = f"Since {since or 'the earlier version'}"
    if not diff.rows:
        return f"{opening}, no training row has changed."
    return (
        f"{opening}, rows added: {diff.added:,}; removed: {diff.removed:,}; "
        f"relabelled: {diff.relabelled:,}; edited: {diff.edited:,}."
    )


def describe_settings(diff: Diff) -> list[str]:
    lines = [
        f"{name}: from {_setting(change.before)} to {_setting(change.after)}"
        for name, change in diff.settings.items()
    ]
    hidden = len(lines) - _MOST_SETTINGS
    return lines[:_MOST_SETTINGS] + [f"and {hidden:,} more settings"] * (hidden > 0)


def _setting(value: Any) -> str:
    text = "unset" if value is None else str(value)
    return text if len(text) <= 200 else f"{text[:197]}..."
