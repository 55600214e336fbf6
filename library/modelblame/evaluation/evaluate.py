"""Run an evaluation. To add a kind of check: its options, its function, a row here, the docs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from modelblame.contract.checks import Check, EvaluationOptions
from modelblame.contract.evaluations import CheckResult, EvaluationResult
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import CheckOutcome
from modelblame.contract.signature import Signature
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import InputError, show
from modelblame.evaluation import invariant_checks, labelled_checks
from modelblame.evaluation.charts import charts
from modelblame.evaluation.estimates import estimates
from modelblame.evaluation.finding import Finding, Setting
from modelblame.evaluation.independence import leaks
from modelblame.evaluation.ranking_metrics import ranking_estimates
from modelblame.evaluation.scored import Scored
from modelblame.model.deployed import Model
from modelblame.reporting.requirements import requirement

CHECKS: dict[str, Callable[[Any, Setting], Finding]] = {
    "examples": labelled_checks.examples,
    "slice": labelled_checks.slice_of,
    "gap": labelled_checks.gap,
    "invariant": invariant_checks.invariant,
    "rule": invariant_checks.rule,
}
_IDS_NAMED = 20


def score(
    model: Model,
    signature: Signature,
    holdout: Dataset,
    label_column: str = "label",
    id_column: str | None = None,
) -> Scored:
    predictions = replace(model.predict(holdout.inputs(), "holdout_data"), queries=holdout.queries)
    return Scored(model, signature, holdout, predictions, label_column, id_column)


def evaluate(
    training: Dataset,
    holdout: Scored,
    options: EvaluationOptions,
    progress: Progress = silent,
    warnings: Sequence[str] = (),
) -> tuple[EvaluationResult, list[list[Dataset]]]:
    """Also returns, for each check, the failing inputs whose correct label is known."""
    if (own := holdout.signature.group_column) is not None:
        if options.group_column not in (None, own):
            raise InputError(
                f"This ranker's queries are in {show(own)}; leave out group_column.", "group_column"
            )
        options = options.model_copy(update={"group_column": own})
    progress(0.05, "running the checks")
    findings = list(_run(holdout, options, thorough=True))
    warnings = [*warnings, *leaks(training, holdout, options)]
    progress(0.4, "measuring")
    metrics, remarks = estimates(training, holdout, options.seed)
    warnings += remarks
    if options.group_column is not None:
        groups = holdout.columns.cells(options.group_column, "group_column")
        ranking, remarks = ranking_estimates(holdout, groups, options.k, options.seed)
        metrics, warnings = metrics | ranking | metrics, warnings + remarks
    default = next(iter(holdout.metrics))
    checks = [_result(*pair, default) for pair in zip(options.checks, findings, strict=True)]
    passed = all(check.passed or check.stretch for check in checks)
    result = EvaluationResult(passed, len(holdout), metrics, checks, charts(holdout), warnings)
    return result, [finding.bugs for finding in findings]


def before_and_after(
    holdout: Scored, options: EvaluationOptions, *models: Model
) -> list[CheckOutcome]:
    """Each check on two models, such as those without and with a fix."""
    old, new = (
        _run(replace(holdout, model=m).on(holdout.examples, "holdout_data"), options, False)
        for m in models
    )
    return [
        CheckOutcome(
            check.name, check.stretch, before.passed, after.passed, before.value, after.value
        )
        for check, before, after in zip(options.checks, old, new, strict=True)
    ]


def _run(holdout: Scored, options: EvaluationOptions, thorough: bool) -> Iterator[Finding]:
    for place, check in enumerate(options.checks):
        setting = Setting(holdout, options.seed, f"checks[{place}]", thorough)
        if holdout.model.task.ranks and check.kind in ("invariant", "rule"):
            raise InputError(
                f"{setting.field} is of the kind {check.kind}, which is about single predictions. "
                "For a ranker, use examples, slice or gap.",
                f"{setting.field}.kind",
            )
        yield CHECKS[check.kind](check, setting)


def _result(check: Check, finding: Finding, default_metric: str) -> CheckResult:
    return CheckResult(
        name=check.name,
        kind=check.kind,
        passed=finding.passed,
        stretch=check.stretch,
        value=finding.value,
        low=finding.interval[0],
        high=finding.interval[1],
        rows=finding.rows,
        failures=len(finding.failing_ids),
        failing_ids=finding.failing_ids[:_IDS_NAMED],
        groups=finding.groups,
        note=finding.note,
        requirement=requirement(check, default_metric),
    )
