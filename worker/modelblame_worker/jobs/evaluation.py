"""The evaluation job."""

from dataclasses import replace

from pydantic_core import to_jsonable_python

from modelblame.arrays import spaced
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.signature import Signature
from modelblame.data.dataset import Dataset
from modelblame.data.excerpts import with_previews
from modelblame.evaluation.evaluate import evaluate
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.evaluations import EvaluationOrder
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.artifacts.tables import scored_holdout
from modelblame_worker.context import JobContext

# For the page, which shows a failed check's rows and asks for their fix.
_MOST_KEPT = 300


def run(job: JobContext) -> EvaluationResult:
    index, suite = open_index(job), EvaluationOrder.model_validate(job.request)
    result, failures = evaluate(index.training, scored_holdout(job, index), suite, job.progress)
    needs = {n: sum(map(len, failures[n])) for n, own in enumerate(result.checks) if not own.passed}
    gates = {place: known for place, known in needs.items() if not result.checks[place].stretch}
    most = job.backend.settings.max_bugs
    shares = _fair_shares(needs, min(most, _MOST_KEPT))
    if failing := {
        result.checks[place].name: _as_bugs(index.signature, failures[place], share)
        for place, share in shares.items()
    }:
        job.amend(job.request | {"failing": to_jsonable_python(failing)})
    if not suite.report_bugs:
        return result
    checks, warnings = list(result.checks), list(result.warnings)
    for place, share in sorted(_fair_shares(gates, most).items()):
        kept, known = _as_bugs(index.signature, failures[place], share), gates[place]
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


def _as_bugs(signature: Signature, parts: list[Dataset], most: int) -> list[reports.Bug]:
    bugs = [bug for rows in parts for bug in _sample(signature, rows, most)]
    return list({bugs[place].id: bugs[place] for place in spaced(len(bugs), most)}.values())


def _sample(signature: Signature, rows: Dataset, most: int) -> list[reports.Bug]:
    """Their ids come from their features and labels, so a row that fails twice is one bug."""
    chosen, names = spaced(len(rows), most), [f.name for f in signature.features]
    labels = map(signature.label, rows.targets[chosen])
    return [
        reports.Bug(id=reports.id_of({n: row[n] for n in names}, label), features=row, label=label)
        for row, label in zip(with_previews(rows.table.iloc[chosen], names), labels, strict=True)
    ]
