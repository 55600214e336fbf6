"""Answer a fix or a diagnosis with `since`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame import fixing
from modelblame.contract.diagnoses import DiagnosisOptions, DiagnosisResult
from modelblame.contract.options import FixOptions, choose_method
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import BugResult, CheckOutcome, Fix, FixResult, Pattern, RankedRow
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.facets import build_facets
from modelblame.diagnosis.causes import diagnose
from modelblame.diagnosis.patterns import find_patterns
from modelblame.errors import InputError
from modelblame.model.deployed import Model
from modelblame.ranking.query import Query
from modelblame.retraining.retrainer import Retrainer
from modelblame.since.advice import advice_on, no_blame
from modelblame.since.bugs import Bugs
from modelblame.since.judging import judge_changes
from modelblame.since.lost_rows import REMOVED, lost_rows
from modelblame.since.versions import Versions


def fix_since(
    versions: Versions,
    bugs: Bugs,
    options: FixOptions,
    edits: Edits,
    retrainer: Retrainer,
    holdout: Dataset | None,
    progress: Progress = silent,
    publish: Callable[[FixResult], None] = lambda result: None,
    suite: Callable[[Model, Model], list[CheckOutcome]] = lambda before, after: [],
) -> FixResult:
    index, warnings = versions.new.index, [*versions.warnings, *bugs.warnings]
    if bugs.rows is None:
        return _without_bugs(versions, options, warnings)
    beliefs, suspicion, said = judge_changes(versions)
    query = replace(
        Query.of(index, bugs.rows, options, edits), beliefs=beliefs, suspicion=suspicion
    )
    warnings += said
    try:
        lost = lost_rows(versions, query)
    except InputError as reason:
        lost = []
        warnings.append(f"Removed rows are not ranked, as that takes both models. {reason}")

    def told(result: FixResult) -> FixResult:
        return _in_terms_of_change(result, versions, bugs, lost, options.ranked)

    if options.verify == "none" or not suspicion.any():
        if options.verify != "none":
            warnings.append("No row of this version has changed, so there is no fix to verify.")
        return told(fixing.fix(index, query, warnings))
    if holdout is not None and len(bugs.held):
        rest = np.delete(np.arange(len(holdout)), bugs.held)
        holdout = holdout.subset(rest) if len(rest) else None
        warnings.append(
            f"The fix was chosen for {len(bugs.held):,} holdout rows, so the verification's "
            "holdout leaves them out. A suite's checks still count them."
        )
    retrainer = retrainer.judging_by(index.model.task)
    return told(
        fixing.verified_fix(
            index, query, retrainer, holdout, warnings, progress, lambda r: publish(told(r)), suite
        )
    )


def diagnose_since(
    versions: Versions,
    bugs: Bugs,
    options: DiagnosisOptions,
    decisions: Decisions,
    retrainer: Retrainer,
    holdout: Dataset | None,
    label_column: str,
    progress: Progress = silent,
) -> DiagnosisResult:
    """The whole holdout judges, bugs and all: no repair is fitted to them."""
    index, diff = versions.new.index, versions.diff
    warnings = [*versions.warnings, *bugs.warnings]
    if bugs.rows is None or not versions.difference.changed.any():
        advice = no_blame(diff, bugs.rows is not None)
        warnings = [*index.header.warnings, *warnings]
        return DiagnosisResult([], len(bugs.rows or ()), 0, warnings, diff=diff, advice=advice)
    result = diagnose(
        index,
        retrainer.judging_by(index.model.task),
        bugs.rows,
        holdout,
        decisions,
        options,
        label_column,
        warnings,
        progress,
        versions.kinds,
    )
    return replace(result, diff=diff)


def _without_bugs(versions: Versions, options: FixOptions, warnings: list[str]) -> FixResult:
    index = versions.new.index
    method = choose_method(options.method, index.influence.methods)
    return FixResult(
        method=method,
        rank_by=options.rank_by,
        exactness=fixing.exactness_of(index.influence, method),
        omits=[],
        bugs=[],
        ranking=[],
        fix=Fix([], 0.0, None, None),
        patterns=[],
        warnings=[*index.header.warnings, *warnings],
        advice=no_blame(versions.diff, False),
        diff=versions.diff,
    )


def _in_terms_of_change(
    result: FixResult, versions: Versions, bugs: Bugs, lost: list[RankedRow], limit: int
) -> FixResult:
    ranking = _merged(result, versions, lost, limit)
    patterns = _patterns(versions, ranking[:limit])
    advice = advice_on(versions.diff, ranking)
    if patterns and any(row.change != "removed" for row in ranking):
        advice.append(fixing.ASK_FOR_A_DIAGNOSIS)
    described, warnings = result.bugs, result.warnings
    if bugs.new is not None:
        described = [_marked(b, bool(n)) for b, n in zip(described, bugs.new, strict=True)]
    if 0 < len(ranking) < limit:
        warnings = [*warnings, f"Only {len(ranking):,} changed rows bear on the bugs."]
    return replace(
        result,
        bugs=described,
        ranking=ranking,
        patterns=patterns,
        advice=" ".join(advice) or None,
        warnings=warnings,
        diff=versions.diff,
    )


def _marked(bug: BugResult, new: bool) -> BugResult:
    """A table that has gone wrong supports its own predictions, so that clears no new bug."""
    triage = bug.triage
    if new and triage.reading == "supported":
        evidence = f"{triage.evidence} But the earlier version got it right."
        triage = replace(triage, reading="undecided", evidence=evidence)
    return replace(bug, new=new, triage=triage)


def _merged(
    result: FixResult, versions: Versions, lost: list[RankedRow], limit: int
) -> list[RankedRow]:
    """The best of both rankings, and then the fix's other rows."""
    places = versions.new.index.training.find([r.training_id for r in result.ranking], "since")
    rows = {
        (row.training_id, False): replace(row, change=versions.difference.change_of(place))
        for row, place in zip(result.ranking, places, strict=True)
    }
    for row in lost:
        known = rows.get(key := (row.training_id, row.change == "removed"), row)
        rows[key] = replace(known, score=max(known.score, row.score))
    ordered = sorted(rows.values(), key=lambda row: -row.score)
    fixed = {change.training_id for change in result.fix.changes}
    return ordered[:limit] + [row for row in ordered[limit:] if row.training_id in fixed]


def _patterns(versions: Versions, ranking: list[RankedRow]) -> list[Pattern]:
    """Against the changed rows, since against the table any of them would share their date."""
    old, new, difference = versions.old.index, versions.new.index, versions.difference
    if new.schema is None or not ranking:
        return []
    changed = np.flatnonzero(difference.changed)
    present = [row.training_id for row in ranking if row.change != "removed"]
    table = new.training.table.iloc[changed]
    places = np.searchsorted(changed, new.training.find(present, "since"))
    if gone := [r.training_id.removeprefix(REMOVED) for r in ranking if r.change == "removed"]:
        later = np.searchsorted(difference.removed, old.training.find(gone, "since"))
        places = np.append(places, len(table) + later)
        removed = old.training.table.iloc[difference.removed]
        table = pd.concat([table, removed], join="inner", ignore_index=True)
    return find_patterns(build_facets(table, set(new.schema.dtypes)), places)
