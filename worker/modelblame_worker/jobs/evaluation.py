"""The evaluation job."""

from dataclasses import replace

import numpy as np
from pydantic_core import to_jsonable_python

from modelblame.arrays import spaced
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.signature import Signature
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.excerpts import with_previews
from modelblame.jobs.holdout import evaluate
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.questions.evaluations import EvaluationOrder, describe_sample
from modelblame_worker.artifacts.indexes import open_model
from modelblame_worker.context import JobContext

# The job's row keeps failed checks' rows for the page: as many as this many fixes can take.
_FIXES_KEPT = 20
#: With its suffix, it must fit the 200 characters of a bug's id.
_LONGEST_ROW_ID = 190
#: By a failed check's place in the suite, its failing rows.
_Failed = dict[int, list[Dataset]]


def run(job: JobContext) -> EvaluationResult:
    model, suite = open_model(job), EvaluationOrder.model_validate(job.request)
    result, failures = evaluate(model, suite, job.progress)
    failed = {place: failures[place] for place, own in enumerate(result.checks) if not own.passed}
    result = _keep(job, model.index.signature, result, failed)
    return _report(job, model.index.signature, result, failed) if suite.report_bugs else result


def _keep(
    job: JobContext, signature: Signature, result: EvaluationResult, failed: _Failed
) -> EvaluationResult:
    """Keep each failed check's rows. One that has more than a fix can take says so in its note."""
    most, checks = job.backend.settings.max_bugs, list(result.checks)
    known = {place: sum(map(len, parts)) for place, parts in failed.items()}
    needs = {place: min(rows, most) for place, rows in known.items()}
    failing, totals = {}, {}
    for place, share in _fair_shares(needs, _FIXES_KEPT * most).items():
        check = checks[place]
        failing[check.name] = kept = _as_bugs(signature, failed[place], share, by_row=True)
        if known[place] > share:
            totals[check.name] = known[place]
            notes = filter(None, [check.note, describe_sample(len(kept), known[place])])
            checks[place] = replace(check, note=" ".join(notes))
    if failing:
        job.amend(job.request | {"failing": to_jsonable_python(failing), "failing_totals": totals})
    return replace(result, checks=checks)


def _report(
    job: JobContext, signature: Signature, result: EvaluationResult, failed: _Failed
) -> EvaluationResult:
    """Store the rows of the failed checks, other than stretch goals, as bugs."""
    checks, warnings = list(result.checks), list(result.warnings)
    gates = {n: sum(map(len, parts)) for n, parts in failed.items() if not checks[n].stretch}
    for place, share in sorted(_fair_shares(gates, job.backend.settings.max_bugs).items()):
        kept, known = _as_bugs(signature, failed[place], share), gates[place]
        name, ids = checks[place].name, reports.store(job.backend, job.model, kept, "evaluation")
        checks[place] = replace(checks[place], bug_ids=ids.bug_ids)
        if known > share:
            warnings.append(
                f"{name}: {share:,} of {known:,} failing rows became bugs (MODELBLAME_MAX_BUGS)."
            )
        elif not known:
            warnings.append(f"{name}: no failing row has a known correct label, so none is a bug.")
    return replace(result, checks=checks, warnings=warnings)


def _fair_shares(needs: dict[int, int], total: int) -> dict[int, int]:
    """Max-min fairness: what one check does not need goes to the others. Each may report one."""
    shares: dict[int, int] = {}
    for place in sorted(needs, key=needs.__getitem__):
        shares[place] = max(min(needs[place], total // (len(needs) - len(shares))), 1)
        total -= min(shares[place], needs[place])
    return shares


def _as_bugs(
    signature: Signature, parts: list[Dataset], most: int, by_row: bool = False
) -> list[reports.Bug]:
    """A bug's id comes from its features and label, so that a row that fails twice is stored once.

    With `by_row` it is the row's own id, as the check lists it. A second part holds the rows as an
    invariant changed them.
    """
    bugs = []
    for rows, suffix in zip(parts, ("", " (changed)"), strict=False):
        for row_id, bug in _sample(signature, rows, most):
            is_named = by_row and len(row_id) <= _LONGEST_ROW_ID
            bugs.append(bug.model_copy(update={"id": row_id + suffix}) if is_named else bug)
    places = range(len(bugs)) if signature.group_column else spaced(len(bugs), most)
    return list({bugs[place].id: bugs[place] for place in places}.values())


def _sample(signature: Signature, rows: Dataset, most: int) -> list[tuple[str, reports.Bug]]:
    """Some of the rows as bugs, each with the row's id."""
    chosen, names = spaced(len(rows), most), [f.name for f in signature.features]
    if signature.group_column is not None:
        chosen = rows.first_of(np.arange(len(rows)), most)
        names = list(dict.fromkeys([*names, signature.group_column]))
    labels = map(signature.label, rows.targets[chosen])
    bugs = (
        reports.Bug(id=reports.id_of({n: row[n] for n in names}, label), features=row, label=label)
        for row, label in zip(with_previews(rows.table.iloc[chosen], names), labels, strict=True)
    )
    return list(zip(rows.ids_of(chosen), bugs, strict=True))
