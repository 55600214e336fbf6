"""The jobs as a language model has them: registration, the check of bugs, a fix, a diagnosis."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import update

from modelblame.contract.diagnoses import DiagnosisResult
from modelblame.contract.language import WrongCompletion, not_for_language
from modelblame.contract.progress import between
from modelblame.contract.resources import ModelResult
from modelblame.contract.results import FixResult
from modelblame.contract.signature import Signature
from modelblame.data.tables.completions import TextBug, bind_text_bugs
from modelblame.errors import listing
from modelblame.index.language import LanguageIndex, build_language_index, check_deployment
from modelblame.jobs import language as jobs
from modelblame.language.mistakes import Mistake, repeats
from modelblame.language.model import LanguageModel
from modelblame.retraining.language import bug_losses
from modelblame_service.domain.bugs import access, verdicts
from modelblame_service.domain.bugs.choice import NoOpenBugs
from modelblame_service.domain.bugs.reports import Bug
from modelblame_service.domain.questions.diagnoses import DiagnosisOrder
from modelblame_service.domain.questions.fixes import Order
from modelblame_service.domain.questions.since import SINCE
from modelblame_service.domain.versions.training_data import TRAINING
from modelblame_service.store.tables import BugRecord, ModelRecord
from modelblame_worker import stored_bugs
from modelblame_worker.artifacts import indexes, language, model_files, tables
from modelblame_worker.context import JobContext
from modelblame_worker.questions import with_final_choice
from modelblame_worker.stored_bugs import Finding

#: Each bug takes a whole completion, so verdicts are written a few at a time.
_BATCH = 32
#: The chance of sampling some wrong words, at their place, from which a model still has a bug.
_LIKELY = 0.05


def register(job: JobContext) -> tuple[LanguageIndex, ModelResult]:
    """The table is checked before the model is loaded, which may take minutes."""
    check_deployment(indexes.deployment_of(job))
    if job.model.outputs:
        raise not_for_language("label_columns", "label_columns")
    if "holdout_data" in job.request["uploads"]:
        raise not_for_language("A holdout", "holdout_data")
    with job.backend.workspace():
        tables.copy_sources(job)
        job.progress(0.01, "reading the table")
        table, found = tables.read_completions(job)
        _record(job, language=True, **found)
        signature, training = language.bind(job, table)
        job.progress(0.03, "loading the model")
        model = model_files.load_language(job)
        index = build_language_index(model, signature, training, between(job.progress, 0.05, 0.85))
        job.progress(0.85, "saving")
        tables.save(job, TRAINING, table)
        language.save(job, index)
    job.progress(0.9, "checking the bugs")
    check(job, index)
    with job.backend.database.reading() as session:
        changes = verdicts.changes_since(session, job.model)
    return index, ModelResult(
        estimator=model_files.class_of(model).__name__,
        task="language",
        rows=len(training),
        holdout_rows=0,
        features=signature.features,
        **dict.fromkeys(("classes", "positive_label", "threshold", "tolerance")),
        methods=["tokens"],
        table_check="unverifiable",
        bugs_since=changes,
        warnings=[*table.warnings, *index.header.warnings],
    )


def _record(job: JobContext, **found: Any) -> None:
    """Add to the registration's fields what only its files could tell."""
    job.model.fields = job.model.fields | found
    own = update(ModelRecord).filter_by(key=job.model.key)
    with job.backend.database.writing() as session:
        session.execute(own.values(fields=job.model.fields))


def check(job: JobContext, index: LanguageIndex) -> int:
    """Give a verdict on every bug that lacks one. Returns how many there were."""
    examine = partial(stored_bugs.one_by_one_if_refused, partial(_findings, job, index))
    return stored_bugs.check_with(job, examine, _BATCH)


def _findings(job: JobContext, index: LanguageIndex, bugs: Sequence[BugRecord]) -> list[Finding]:
    with job.backend.database.reading() as session:
        first = verdicts.first_outputs(session, [bug.key for bug in bugs])
    earlier = [own if isinstance(own := first.get(bug.key), str) else None for bug in bugs]
    bound = list(map(_with_output, _bind(index.signature, bugs), earlier))
    findings = []
    for bug, before, now in zip(bound, earlier, jobs.examine(index.model, bound), strict=True):
        is_open = now.is_wrong or _is_still_sampled(index.model, bug, before)
        findings.append(Finding("open" if is_open else "fixed", now.prediction))
    return findings


def _with_output(bug: TextBug, earlier: str | None) -> TextBug:
    """What the first version said shows the wrong words, so a label need not be met exactly."""
    if bug.wrong.output is not None or bug.wrong.label is None:
        return bug
    return replace(bug, wrong=replace(bug.wrong, output=earlier))


def _is_still_sampled(model: LanguageModel, bug: TextBug, earlier: str | None) -> bool:
    """An output that no greedy completion has repeated stands while its wrong words are likely."""
    mistake = Mistake(bug.prompt, bug.wrong.output, bug.wrong.label, bug.wrong.span)
    if mistake.output is None or (earlier is not None and repeats(mistake, earlier)):
        return False
    return 1 - math.exp(-bug_losses(model, [mistake])[0]) >= _LIKELY


def _bind(
    signature: Signature, bugs: Sequence[Bug | BugRecord], ids: Sequence[str] | None = None
) -> list[TextBug]:
    labels: list[Any] = [bug.label for bug in bugs]
    wrongs = [WrongCompletion(own, b.output, b.span) for own, b in zip(labels, bugs, strict=True)]
    return bind_text_bugs(signature, [bug.features for bug in bugs], wrongs, ids)


def fix(job: JobContext) -> FixResult:
    model = language.open_model(job)
    job = with_final_choice(job, partial(check, job, model.index))
    order = Order.model_validate(job.request)
    bugs, warnings = _chosen(job, model.index, order)
    return jobs.fix(model, bugs, order.options, warnings, job.progress)


def diagnose(job: JobContext) -> DiagnosisResult:
    model = language.open_model(job)
    job = with_final_choice(job, partial(check, job, model.index))
    order = DiagnosisOrder.model_validate(job.request)
    bugs, warnings = _chosen(job, model.index, order)
    return jobs.diagnose(model, bugs, order, warnings, job.progress)


def _chosen(
    job: JobContext, index: LanguageIndex, order: Order | DiagnosisOrder
) -> tuple[list[TextBug], list[str]]:
    """The bugs and warnings. A question may have been asked before the model's kind was known."""
    if order.names_traffic:
        raise not_for_language("Traffic", "traffic")
    if order.since is not None:
        raise not_for_language(SINCE, "since")
    bugs, warnings = dict(zip(order.bug_ids, order.bugs, strict=True)), list(order.warnings)
    if order.only_wrong:  # A bug counts as open until it has been checked.
        check(job, index)
        statuses = access.statuses(job.backend, job.model, order.bug_ids)
        if unusable := [name for name in bugs if statuses.get(name) == "unusable"]:
            warnings.append(f"This version cannot take the bugs {listing(unusable)}.")
        bugs = {n: bug for n, bug in bugs.items() if statuses.get(n) not in ("fixed", "unusable")}
    if not bugs:
        raise NoOpenBugs(job.model.id, order.alert_where)
    return _bind(index.signature, [*bugs.values()], [*bugs]), warnings
