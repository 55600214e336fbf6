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
from modelblame.retraining import comparison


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
    holdout = model.require_holdout().unseen()
    return comparison.compare(model.index, model.retrainer, holdout, options, progress)


def scored_holdout(model: RegisteredModel, holdout: Screened | None = None) -> Scored:
    """The holdout with the model's predictions. Pass `holdout` if it has been read already."""
    index, rows = model.index, (holdout or model.require_holdout()).unseen()
    names = model.columns.label_column, model.columns.id_column
    return evaluation.score(index.model, index.signature, rows, *names)
