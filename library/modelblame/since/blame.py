"""What `since` changes in a fix: the rows that may be blamed, and how the result is told."""

from dataclasses import replace

import numpy as np
import pandas as pd

from modelblame import fixing
from modelblame.arrays import Ints, Mask
from modelblame.contract.options import FixOptions, choose_method
from modelblame.contract.results import BugResult, Fix, FixResult, RankedRow
from modelblame.data.tables.facets import Facet, build_facets
from modelblame.diagnosis.patterns import find_patterns, points_to_a_fault
from modelblame.errors import InputError
from modelblame.ranking.query import Query
from modelblame.since.advice import advice_on, no_blame, on_corrections
from modelblame.since.corrections import find_corrections
from modelblame.since.judging import judge_changes
from modelblame.since.lost_rows import REMOVED, lost_rows
from modelblame.since.versions import Versions


def among_changes(
    versions: Versions, query: Query, warnings: list[str]
) -> tuple[Query, list[RankedRow]]:
    """The query with only changed rows as suspects, and the lost rows. It adds to `warnings`."""
    corrected = find_corrections(versions)
    beliefs, suspicion, said = judge_changes(versions, corrected)
    query = replace(query, beliefs=beliefs, suspicion=suspicion)
    warnings += [*said, *on_corrections(corrected)]
    if query.complaint.bugs is None:
        if versions.diff.removed or versions.diff.edited:
            warnings.append("Removed rows, and what edited rows held, are ranked only for bugs.")
        return query, []
    try:
        return query, lost_rows(versions, query)
    except InputError as reason:
        warnings.append(f"Removed rows are not ranked, as that takes both models. {reason}")
        return query, []


def without_bugs(versions: Versions, options: FixOptions, warnings: list[str]) -> FixResult:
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


def in_terms_of_change(
    result: FixResult, versions: Versions, query: Query, new: Mask | None, lost: list[RankedRow]
) -> FixResult:
    limit, changed = query.options.ranked, np.flatnonzero(versions.difference.changed)
    ranking = _merged(result, versions, lost, limit)
    facets, places = _among_changed_rows(versions, ranking[:limit])
    patterns, present = find_patterns(facets, places), places[places < len(changed)]
    advice = advice_on(versions.diff, ranking)
    if points_to_a_fault(facets, present, changed, query.beliefs, query.training.targets):
        advice.append(fixing.ASK_FOR_A_DIAGNOSIS)
    described, warnings = result.bugs, result.warnings
    if new is not None and described:
        described = [_marked(b, bool(n)) for b, n in zip(described, new, strict=True)]
    if 0 < len(ranking) < limit:
        about = "bugs" if described else "mean"
        warnings = [*warnings, f"Only {len(ranking):,} changed rows bear on the {about}."]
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


def _among_changed_rows(versions: Versions, ranking: list[RankedRow]) -> tuple[list[Facet], Ints]:
    """Facets of the changed and then the removed rows, and the ranked rows' places among them.

    Against the whole table, any of them would share their date.
    """
    old, new, difference = versions.old.index, versions.new.index, versions.difference
    if new.schema is None or not ranking:
        return [], np.empty(0, np.intp)
    changed = np.flatnonzero(difference.changed)
    present = [row.training_id for row in ranking if row.change != "removed"]
    table = new.training.table.iloc[changed]
    places = np.searchsorted(changed, new.training.find(present, "since"))
    if gone := [r.training_id.removeprefix(REMOVED) for r in ranking if r.change == "removed"]:
        later = np.searchsorted(difference.removed, old.training.find(gone, "since"))
        places = np.append(places, len(table) + later)
        removed = old.training.table.iloc[difference.removed]
        table = pd.concat([table, removed], join="inner", ignore_index=True)
    return build_facets(table, set(new.schema.dtypes)), places
