"""Checks that compare predictions with labels: examples, slices and gaps."""

import numpy as np
import pandas as pd

from modelblame.arrays import Ints
from modelblame.contract.checks import BaseCheck, ExamplesCheck, GapCheck, SliceCheck
from modelblame.contract.evaluations import GroupValue
from modelblame.data.cells.values import plain
from modelblame.data.tables.binding import bind_bugs
from modelblame.errors import InputError, listing, show
from modelblame.evaluation.finding import NO_ROWS, Finding, Setting, counted, errors_of
from modelblame.evaluation.intervals import Interval, interval
from modelblame.evaluation.metrics import Metric
from modelblame.evaluation.perturbations import require_schema
from modelblame.evaluation.scored import Scored

_FEW_ROWS = 30
_MOST_GROUPS = 1000


def examples(check: ExamplesCheck, setting: Setting) -> Finding:
    scored, field = setting.holdout, f"{setting.field}.examples"
    if given := check.examples:
        schema = require_schema(scored.examples)
        ids = [example.id or f"{check.name}-{place}" for place, example in enumerate(given)]
        rows, labels = [e.features for e in given], [e.label for e in given]
        scored = scored.on(bind_bugs(scored.signature, schema, rows, labels, ids, field)[0], field)
    if not len(scored := _narrowed(scored, check, setting)):
        return NO_ROWS
    return counted(scored, scored.wrong, check.max_failures, bugs=[errors_of(scored)])


def slice_of(check: SliceCheck, setting: Setting) -> Finding:
    metric = _metric(check.metric, setting)
    if not len(scored := _narrowed(setting.holdout, check, setting)):
        return NO_ROWS
    targets = scored.examples.targets
    if (value := metric(targets, scored.predictions)) is None:
        return Finding(False, None, len(scored), note="The metric is not defined on these rows.")
    bounds: Interval = (None, None)
    if setting.thorough:
        bounds = interval(metric, targets, scored.predictions, setting.seed)
    passed = (check.min is None or value >= check.min) and (check.max is None or value <= check.max)
    limits = [limit for limit in (check.min, check.max) if limit is not None]
    unsure = bounds[0] is not None and any(bounds[0] < limit < bounds[1] for limit in limits)
    note = None
    if unsure or len(scored) < _FEW_ROWS:
        note = f"A sample of {len(scored):,} rows is too small to conclude this either way."
    worst, best = (check.min, check.max) if metric.higher_is_better else (check.max, check.min)
    if best is not None and (value > best if metric.higher_is_better else value < best):
        note = "The model scores better than the check allows, so no error is to blame."
        return Finding(False, value, len(scored), interval=bounds, note=note)
    failing = np.zeros(len(scored), bool)
    if worst is not None:
        failing = metric.blames(targets, scored.predictions, worst)
    blamed = scored.examples.subset(np.flatnonzero(failing))
    return Finding(passed, value, len(scored), blamed.ids_of(), [blamed], bounds, note=note)


def gap(check: GapCheck, setting: Setting) -> Finding:
    metric, field = _metric(check.metric, setting), f"{setting.field}.by"
    scored = _narrowed(setting.holdout, check, setting)
    codes, names = pd.factorize(scored.columns.cells(check.by, field), use_na_sentinel=False)
    grouped = pd.Series(codes).groupby(codes).indices
    members = {code: scored.examples.whole_queries(rows) for code, rows in grouped.items()}
    large = {code: rows for code, rows in members.items() if len(rows) >= check.min_rows}
    if len(large) > _MOST_GROUPS:
        raise InputError(f"{field} makes more than {_MOST_GROUPS:,} groups. Raise min_rows.", field)
    measured = [
        (GroupValue(plain(names[code]), len(rows), value), rows)
        for code, rows in large.items()
        if (value := metric(scored.examples.targets[rows], scored.predictions[rows])) is not None
    ]
    if len(measured) < 2:
        note = f"Fewer than two groups have {check.min_rows} rows, a sample too small to compare."
        return Finding(False, None, len(scored), note=note)
    measured.sort(key=lambda pair: pair[0].value, reverse=not metric.higher_is_better)
    groups = [group for group, _ in measured]
    blamed = scored.examples.subset(_behind(measured, metric, scored, check.max))
    value, left_out = abs(groups[-1].value - groups[0].value), len(members) - len(groups)
    return Finding(
        *(value <= check.max, value, len(scored), blamed.ids_of(), [blamed]),
        groups=groups,
        note=f"Groups too small to measure are left out ({left_out:,})." if left_out else None,
    )


def _behind(
    groups: list[tuple[GroupValue, Ints]], metric: Metric, scored: Scored, allowed: float
) -> Ints:
    """The rows that count against each group that is too far behind the best, or else the worst.

    `groups` holds each group's figure and its rows' positions, the worst first.
    """
    best = groups[-1][0].value
    limit = best - allowed if metric.higher_is_better else best + allowed
    behind = [rows for group, rows in groups if abs(group.value - best) > allowed]
    blamed = [
        rows[metric.blames(scored.examples.targets[rows], scored.predictions[rows], limit)]
        for rows in behind or [groups[0][1]]
    ]
    return np.unique(np.concatenate(blamed))


def _narrowed(scored: Scored, check: BaseCheck, setting: Setting) -> Scored:
    return scored.subset(scored.rows_where(check.where, f"{setting.field}.where"))


def _metric(name: str | None, setting: Setting) -> Metric:
    known, field = setting.holdout.metrics, f"{setting.field}.metric"
    if name is not None and name not in known:
        raise InputError(f"{field} is {show(name)}. Use one of {listing(known, 20)}.", field, name)
    return known[name or next(iter(known))]
