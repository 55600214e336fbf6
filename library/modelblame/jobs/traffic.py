"""Turn traffic, and a complaint about its mean, into the question of a fix or a diagnosis."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from modelblame.arrays import Floats, Ints, Mask, spaced, top
from modelblame.complaints import Bugs, Mean
from modelblame.contract.complaints import ComplaintResult, Expectation, Gap, MeanComplaint
from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import Cause, CauseVerification, DiagnosisResult
from modelblame.contract.figures import figure
from modelblame.contract.spelling import match_columns
from modelblame.data.decisions.standing import apply_to_all
from modelblame.data.tables.columns import as_numbers
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.data.tables.traffic import SERVED_AT, Traffic
from modelblame.diagnosis.sentences import of_a_gap
from modelblame.errors import InputError
from modelblame.jobs.registered import RegisteredModel
from modelblame.model.deployed import Model
from modelblame.model.usable import usable_rows
from modelblame.reporting.wording import count, describe_where
from modelblame.since.question import MOST_BUGS, Question, ask
from modelblame.since.versions import Versions

# Every refit predicts these rows again. The mean of so many is as good as that of all.
_MOST_ROWS = 50_000
_FEWEST_EARLIER_ROWS = 30
# A complaint is met when no more than this share of its gap is left.
_MET = 0.1
# These say which rows were served, and not which segment they are of.
_OF_SERVING = (SERVED_AT, "id", "label", "prediction", "probability", "model_id")


def with_traffic(question: Question, traffic: Traffic) -> Question:
    return replace(question, traffic=traffic, warnings=[*question.warnings, *traffic.warnings])


def about_wrong_rows(
    model: RegisteredModel, traffic: Traffic, since: Versions | None, most: int = MOST_BUGS
) -> Question:
    """The bugs are the labelled rows that the model gets wrong, or the `most` worst of them."""
    deployed, warnings = model.judged_as_in(since).index.model, list[str]()
    if not (labelled := traffic.asked & traffic.labelled).any():
        raise InputError(
            "None of that traffic has a label, so it has no bugs. Give labels or a complaint, or "
            "ask for a diagnosis.",
            "traffic",
        )
    rows = _usable(deployed, traffic.rows, np.flatnonzero(labelled), warnings)
    found = Bugs(rows).measure(deployed, "traffic")
    if not (wrong := int(found.unmet.sum())):
        said = f"The model is right on the {count(len(rows), 'labelled row')} of that traffic."
        raise InputError(said, "traffic")
    if wrong > most:
        warnings.append(f"Only the worst {most:,} of {wrong:,} wrong rows were taken as bugs.")
    bugs = Bugs(rows.subset(top((found.losses + 1) * found.unmet, most)))
    return with_traffic(ask(bugs, warnings, since), traffic)


def about_mean(
    model: RegisteredModel, traffic: Traffic, complaint: MeanComplaint, since: Versions | None
) -> Question:
    """The traffic is narrowed to the rows that the complaint is about."""
    index, warnings = model.index, [] if since is None else list(since.warnings)
    signature, task = index.signature, index.model.task
    complaint.check(signature)
    traffic = traffic.narrowed(complaint.where, signature, "complaint.where")
    output = task.positive if task.is_classifier else 0
    if complaint.label is not None:
        output = int(signature.check_label(complaint.label, "complaint.class"))
    rows = _usable(index.model, traffic.rows, _some(traffic.asked), warnings)
    rows = replace(rows, targets=np.full_like(rows.targets, output))
    now = _outputs(index.model, rows, output)

    segment = _segment(model, traffic.where)
    source: Expectation = "complaint"
    if (expected := complaint.expected) is None:
        found = next(_before_the_change(model, traffic, rows, segment, since), None)
        if found is None:
            raise InputError(
                f"No earlier traffic or training row has {describe_where(traffic.where)}, so "
                "nothing says what mean to expect. Give complaint.expected.",
                "complaint.expected",
            )
        source, before = found
        expected = float(before.mean())
        error = np.sqrt(now.var() / len(now) + before.var() / len(before))
        if source != "earlier_version" and abs(now.mean() - expected) <= 2 * error:
            warnings.append(
                f"The mean was {figure(expected)} before, and chance alone explains that it is "
                f"{figure(now.mean())} now. Give complaint.expected if it should be another."
            )
    mean = float(now.mean())
    tolerance = max(_MET * abs(mean - expected), 1e-9 * abs(expected))
    label = signature.label(output) if task.is_classifier else None
    stated = ComplaintResult(complaint.where, label, traffic.total, mean, expected, source)
    question = Question(Mean(rows, expected, tolerance, segment), warnings, since, mean=stated)
    return with_traffic(question, traffic)


def in_terms_of_traffic(
    result: DiagnosisResult, model: RegisteredModel, question: Question
) -> DiagnosisResult:
    """Say which traffic was used. A cause explains as much of a mean's gap as it closes."""
    if question.traffic is not None:
        result = replace(result, traffic=question.traffic.used)
    if not isinstance(mean := question.complaint, Mean):
        return result
    causes = [_with_its_share(cause, model, mean) for cause in result.causes]
    shares = [cause.explains for cause in causes if cause.explains is not None]
    left = max(1 - sum(shares), 0.0) if len(shares) == len(causes) else None
    return replace(result, causes=causes, bugs=0, unexplained=left, complaint=question.mean)


def _with_its_share(cause: Cause, model: RegisteredModel, mean: Mean) -> Cause:
    tried = cause.verification
    if (gap := _corrected(cause, model, mean)) is not None:
        tried = replace(tried or CauseVerification(0, None), gap=gap)
    closed = tried.gap.closed if tried and tried.gap else None
    explains = closed and max(closed, 0.0)
    return replace(cause, verification=tried, explains=explains, evidence=of_a_gap(cause, explains))


def _corrected(cause: Cause, model: RegisteredModel, mean: Mean) -> Gap | None:
    """How the mean moves if a serving fault is undone in its rows. That takes no labels."""
    correction, deployed = cause.correction, model.index.model
    if correction is None or not cause.in_traffic:
        return None
    if correction.fill or not correction.action.mends_other_tables:  # The real values are lost.
        return None
    columns = Columns(mean.rows, model.index.signature, "the traffic")
    with suppress(InputError):
        faulty = columns.meet(cause.where) & columns.meet(correction.where)
        before = mean.measure(deployed, "traffic").predictions.outputs
        after = before.copy()
        if len(rows := np.flatnonzero(faulty)):
            mended = apply_to_all(correction, replace(columns, dataset=mean.rows.subset(rows)))
            after[rows] = deployed.predict(mended.inputs(), "traffic").outputs
        return mean.gap(before, after)
    return None


def _before_the_change(
    model: RegisteredModel,
    traffic: Traffic,
    rows: Dataset,
    segment: Mask | None,
    since: Versions | None,
) -> Iterator[tuple[Expectation, Floats]]:
    """Predictions that show what the mean of `rows` used to be, best first."""
    deployed, training, output = model.index.model, model.index.training, int(rows.targets[0])
    if since is not None:
        with suppress(InputError):
            theirs = since.old.take(rows, since.new)
            if (code := int(theirs.targets[0])) >= 0:
                yield "earlier_version", _outputs(since.old.index.model, theirs, code)
    if len(earlier := _some(_earlier(model, traffic))) >= _FEWEST_EARLIER_ROWS:
        served = traffic.rows.subset(earlier)
        # A model that was retrained since then may give the earlier rows the new mean too.
        if len(logged := _logged(model, served, output)) >= max(len(served) / 2, 1):
            yield "earlier_predictions", logged
        with suppress(InputError):
            usable = _usable(deployed, traffic.rows, earlier, [])
            yield "earlier_traffic", _outputs(deployed, usable, output)
    if len(own := _some(np.ones(len(training), dtype=bool) if segment is None else segment)):
        yield "training_rows", _outputs(deployed, training.subset(own), output)


def _earlier(model: RegisteredModel, traffic: Traffic) -> Mask:
    """The rows of the same segment that were served before any that is asked about."""
    if (times := traffic.times) is None:
        return np.zeros(len(traffic.rows), dtype=bool)
    alike = traffic.meet(_of_segment(model, traffic.where), model.index.signature)
    return np.asarray(alike & (times < times[traffic.asked].min()).to_numpy(bool, na_value=False))


def _segment(model: RegisteredModel, where: Where) -> Mask | None:
    """The training rows that meet the conditions on columns which the training table has too."""
    where = _of_segment(model, where)
    shared = {name: where[name] for name in match_columns(where, model.columns.own)}
    return model.columns.meet(shared, "complaint.where") if shared else None


def _of_segment(model: RegisteredModel, where: Where) -> Where:
    features = {feature.name for feature in model.index.signature.features}
    others = match_columns(set(_OF_SERVING) - features, where).values()
    return {name: condition for name, condition in where.items() if name not in others}


def _logged(model: RegisteredModel, served: Dataset, output: int) -> Floats:
    """The outputs that came with served rows: values, or one of two classes' probabilities."""
    task, features = model.index.model.task, model.index.signature.features
    name = "probability" if task.is_classifier else "prediction"
    if task.width > 2 or name not in served.table or any(own.name == name for own in features):
        return np.empty(0)
    values = as_numbers(served.table[name])
    if not task.is_classifier:
        return values[np.isfinite(values)]
    values = values[(values >= 0) & (values <= 1)]
    return values if output == task.positive else 1 - values


def _some(marked: Mask) -> Ints:
    rows = np.flatnonzero(marked)
    return rows[spaced(len(rows), _MOST_ROWS)]


def _usable(model: Model, served: Dataset, rows: Ints, warnings: list[str]) -> Dataset:
    """Those of some rows that the model can take. If it can take none, its own error says why."""
    chosen = served.subset(rows)
    if (usable := usable_rows(model, chosen)).all():
        return chosen
    if not usable.any():
        model.predict(chosen.inputs(), "traffic")
    warnings.append(
        f"The model cannot take {(~usable).sum():,} of {count(len(rows), 'served row')}, for a gap "
        "or a new category. They are left out."
    )
    return chosen.subset(np.flatnonzero(usable))


def _outputs(model: Model, rows: Dataset, output: int) -> Floats:
    return model.predict(rows.inputs(), "traffic").outputs[:, output]
