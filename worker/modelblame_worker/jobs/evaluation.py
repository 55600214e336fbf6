"""The evaluation job."""

from dataclasses import replace

from modelblame.arrays import spaced
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.signature import Signature
from modelblame.data.dataset import Dataset
from modelblame.data.excerpts import with_previews
from modelblame.evaluation.evaluate import evaluate
from modelblame_service.domain.bugs import reports
from modelblame_service.domain.evaluations import Suite
from modelblame_worker.artifacts.indexes import open_index
from modelblame_worker.artifacts.tables import scored_holdout
from modelblame_worker.context import JobContext


def run(job: JobContext) -> EvaluationResult:
    index, suite = open_index(job), Suite.model_validate(job.request)
    result, failures = evaluate(index.training, scored_holdout(job, index), suite, job.progress)
    failed = [n for n, check in enumerate(result.checks) if not (check.passed or check.stretch)]
    if not (suite.report_bugs and failed):
        return result
    checks, warnings = list(result.checks), list(result.warnings)
    needs = {place: sum(map(len, failures[place])) for place in failed}
    shares = _fair_shares(needs, job.backend.settings.max_bugs)
    for place, known in needs.items():
        share = shares[place]
        bugs = [bug for rows in failures[place] for bug in _as_bugs(index.signature, rows, share)]
        kept = [bugs[n] for n in spaced(len(bugs), share)]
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


def _as_bugs(signature: Signature, rows: Dataset, most: int) -> list[reports.Bug]:
    """Their ids come from their features and labels, so a row that fails twice is one bug."""
    chosen, names = spaced(len(rows), most), [f.name for f in signature.features]
    labels = map(signature.label, rows.targets[chosen])
    return [
        reports.Bug(id=reports.id_of({n: row[n] for n in names}, label), features=row, label=label)
        for row, label in zip(with_previews(rows.table.iloc[chosen], names), labels, strict=True)
    ]
