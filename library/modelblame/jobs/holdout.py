"""The jobs that need a holdout: an evaluation of the model, and a comparison of the methods."""

from modelblame.contract.checks import EvaluationOptions
from modelblame.contract.evaluations import EvaluationResult
from modelblame.contract.options import ComparisonOptions
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import ComparisonResult
from modelblame.data.tables.dataset import Dataset
from modelblame.evaluation import evaluate as evaluation
from modelblame.evaluation.scored import Scored
from modelblame.evaluation.screening import Screened
from modelblame.jobs.registered import RegisteredModel
from modelblame.retraining.comparison import Experiment, curves_of
from modelblame.retraining.retrainer import NOT_REPRODUCED


def evaluate(
    model: RegisteredModel, options: EvaluationOptions, progress: Progress = silent
) -> tuple[EvaluationResult, list[list[Dataset]]]:
    """Also returns, for each check, the failing inputs whose correct label is known."""
    holdout = model.require_holdout()
    scored = scored_holdout(model, holdout)
    return evaluation.evaluate(model.index.training, scored, options, progress, holdout.warnings)


def compare(
    model: RegisteredModel, options: ComparisonOptions, progress: Progress = silent
) -> ComparisonResult:
    """Each method's mean drop in loss against the budget, on errors drawn from the holdout."""
    index, retrainer, holdout = model.index, model.retrainer, model.require_holdout().unseen()
    progress(0.0, "checking that a refit reproduces the model")
    experiment, observations = Experiment(index, retrainer, holdout, options), []
    for number, observation in enumerate(experiment, 1):
        observations.append(observation)
        progress(number / len(experiment), f"refit {number:,} of {len(experiment):,}")
    warnings = [*index.header.warnings, *retrainer.warnings]
    if not retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} Each fix is measured against that unchanged refit.")
    for kind, rows in experiment.bugs.items():
        if len(rows) < options.trials:
            warnings.append(f"The holdout has only {len(rows)} bugs of the kind {kind}.")
    return ComparisonResult(curves_of(observations), warnings)


def scored_holdout(model: RegisteredModel, holdout: Screened | None = None) -> Scored:
    """The holdout with the model's predictions. Pass `holdout` if it has been read already."""
    index, rows = model.index, (holdout or model.require_holdout()).unseen()
    names = model.columns.label_column, model.columns.id_column
    return evaluation.score(index.model, index.signature, rows, *names)
