"""The jobs of a language model: a fix, a diagnosis, and the verdicts on its bugs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from modelblame.arrays import Ints
from modelblame.contract.actions import Replace, TextChange
from modelblame.contract.diagnoses import (
    Cause,
    CauseVerification,
    DiagnosisOptions,
    DiagnosisResult,
)
from modelblame.contract.language import not_for_language
from modelblame.contract.options import FixOptions, choose_method
from modelblame.contract.progress import Progress, silent
from modelblame.contract.results import (
    BugResult,
    Fix,
    FixResult,
    HoldoutOutcome,
    RankedRow,
    RefitOutcome,
    Triage,
    Verification,
)
from modelblame.data.decisions.edits import Edits, Relabelling
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.completions import TextBug
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.patterns import find_patterns
from modelblame.diagnosis.words import find_causes
from modelblame.errors import InputError, listing, show
from modelblame.fixing import describe_changes
from modelblame.index.language import LanguageIndex
from modelblame.language.blame import Blame, Finding, blame
from modelblame.language.mistakes import Mistake, repeats, with_outputs
from modelblame.language.model import LanguageModel
from modelblame.reporting.verdicts import verdict_on
from modelblame.reporting.wording import count
from modelblame.retraining.language import (
    NO_RETRAIN,
    Completed,
    FineTuner,
    bug_losses,
    bug_outcomes,
    holdout_outcome,
)
from modelblame.retraining.verification import FALSE_ALARM_RATE, beats

_NEAR_IDS = 10
# Two trainings differ by luck on all rows at once, so a test over the rows alone is too strict.
_MOST_RISE = 1.05
_BASE_MODEL = "The base model says this too, so the table did not teach it."
_NOTHING_NEAR = "No row of the table misuses these words in a like place, so it did not teach them."
_ADD_ROWS = "Add rows that show the right completion, and train again."
_NO_GROUP = (
    "No group of rows stands out for having these words where their prompts do not call for them. "
    "A fix may still find single wrong completions."
)


@dataclass(frozen=True)
class RegisteredLanguageModel:
    """As `RegisteredModel`. Only a Debugger that was given `retrain` has a `tuner`."""

    index: LanguageIndex
    decisions: Decisions
    #: The training table, with the names that a condition calls its completions and ids by.
    columns: Columns
    tuner: FineTuner | None = None
    holdout: Dataset | None = None

    @cached_property
    def edits(self) -> Edits:
        return self.decisions.edits_to(self.columns)


@dataclass(frozen=True)
class Verdict:
    """A model's greedy completion of a bug's prompt, and whether it still makes the mistake."""

    prediction: str
    is_wrong: bool


def examine(model: LanguageModel, bugs: Sequence[TextBug]) -> list[Verdict]:
    """Which bugs are gone. One with a label and no output is gone only if the label is matched."""
    mistakes = list(map(_as_mistake, bugs))
    outputs = model.complete([own.prompt for own in mistakes])
    return [Verdict(said, repeats(own, said)) for own, said in zip(mistakes, outputs, strict=True)]


def fix(
    model: RegisteredLanguageModel,
    bugs: Sequence[TextBug],
    options: FixOptions,
    warnings: Sequence[str] = (),
    progress: Progress = silent,
) -> FixResult:
    index, training = model.index, model.index.training
    method = choose_method(options.method, ["tokens"])
    if options.verify == "search":
        raise InputError("A language model's fix is verified by 'refit', not 'search'.", "verify")
    if options.rank_by == "gain":
        raise not_for_language("Ranking by gain", "rank_by")
    ids, mistakes, said = _open_mistakes(index.model, bugs)
    found = _blame(model, mistakes, max(options.ranked, options.budget), model.edits.settled)
    # Below a fault's own rows, the ranking goes on to those where the same words are right.
    group = {row for finding in found.findings for row in _group_of(finding)}
    mended = [own for own in found.rows if own.row in group and own.mended is not None]
    mended = mended[: options.budget]
    changes = Relabelling(
        np.array([own.row for own in mended], np.intp),
        np.array([own.mended for own in mended], dtype=object),
    )
    if reviewed := len(model.edits.settled):
        said.append(f"Reviewed and repaired rows are left out ({reviewed:,}).")
    losses = bug_losses(index.model, mistakes).tolist()
    each = zip(ids, mistakes, losses, found.findings, strict=True)
    result = FixResult(
        method=method,
        rank_by="expected_gain",
        exactness="heuristic",
        omits=[],
        bugs=[_bug_result(*own, training) for own in each],
        ranking=_ranking(found, ids, training, options.include_rows),
        fix=Fix(describe_changes(changes, training, index.signature), sum(losses), None, None),
        patterns=find_patterns(index.facets, np.array([own.row for own in found.rows], np.intp)),
        warnings=[*index.header.warnings, *warnings, *said],
        advice=_advice(found.findings, ids)
        or _larger_group(len(group), len(changes), options.budget),
    )
    if options.verify == "none":
        return result
    if model.tuner is None or not len(changes):
        reason = NO_RETRAIN if model.tuner is None else "It changes no completion."
        return replace(result, warnings=[*result.warnings, f"The fix is not verified. {reason}"])
    proof = _verify(model, model.tuner, ids, mistakes, found, changes, options, progress)
    return replace(result, verification=proof, warnings=[*result.warnings, *_doubts_about(proof)])


def diagnose(
    model: RegisteredLanguageModel,
    bugs: Sequence[TextBug],
    options: DiagnosisOptions,
    warnings: Sequence[str] = (),
    progress: Progress = silent,
) -> DiagnosisResult:
    """Without a tuner, every cause is a lead."""
    index, tuner = model.index, model.tuner
    ids, mistakes, said = _open_mistakes(index.model, bugs)
    progress(0.05, "looking for groups")
    findings = _blame(model, mistakes, 1).findings
    causes = find_causes(model.columns, model.decisions, index.facets, ids, mistakes, findings)
    first = 0 if tuner is None else tuner.fits
    for place, cause in enumerate(causes if tuner else ()):
        assert tuner is not None
        if tuner.fits - first + 2 - tuner.has_baseline(model.edits) > options.max_refits:
            said.append("max_refits ran out before every cause was tried.")
            break
        progress((place + 1) / (len(causes) + 1), f"retraining for cause {place + 1}")
        causes[place] = _proved(model, tuner, cause, ids, mistakes)
    if causes and tuner is None:
        said.append(f"No cause was tried by retraining. {NO_RETRAIN}")
    all_untaught = all(own.source != "table" for own in findings)
    return DiagnosisResult(
        sorted(causes, key=lambda cause: not cause.proven),
        len(ids),
        0 if tuner is None else tuner.fits - first,
        [*index.header.warnings, *warnings, *said],
        advice=_advice(findings, ids) if causes or all_untaught else _NO_GROUP,
    )


def judge(
    model: RegisteredLanguageModel, refitted: LanguageModel, bugs: Sequence[TextBug]
) -> RefitOutcome:
    """A later model beside this one. It lists the bugs that either of them gets wrong."""
    index, edits = model.index, model.edits
    ids, mistakes = list[str](), list[Mistake]()
    if bugs:
        ids, mistakes, _ = _open_mistakes(index.model, bugs)
    before, after = Completed.of(index.model, mistakes), Completed.of(refitted, mistakes)
    outcomes, wrong = bug_outcomes(ids, before, after), before.unmet | after.unmet
    holdout, mended, left_out = _on_holdout(model, model.decisions, index.model, refitted)
    return RefitOutcome(
        corrections=len(edits.corrections(index.training.targets)),
        bugs_fixed=sum(own.fixed for own in outcomes),
        bugs_newly_wrong=int(np.count_nonzero(after.unmet & ~before.unmet)),
        bugs=[own for own, is_wrong in zip(outcomes, wrong, strict=True) if is_wrong],
        holdout=holdout,
        removed=len(edits.removed),
        holdout_rows_mended=mended,
        holdout_rows_left_out=left_out,
    )


def _as_mistake(bug: TextBug) -> Mistake:
    return Mistake(bug.prompt, bug.wrong.output, bug.wrong.label, bug.wrong.span)


def _open_mistakes(
    model: LanguageModel, bugs: Sequence[TextBug]
) -> tuple[list[str], list[Mistake], list[str]]:
    """Ids, mistakes with their outputs, and a warning of the bugs that the model gets right."""
    found, right = dict[str, Mistake](), dict[str, str]()
    for bug, own in zip(bugs, with_outputs(model, list(map(_as_mistake, bugs))), strict=True):
        output = own.output or ""
        if bug.wrong.output is None and not repeats(_as_mistake(bug), output):
            right[bug.id] = output
        else:
            found[bug.id] = own
    if not found:
        raise InputError(
            f"The model does not make these mistakes: for the first, it says "
            f"{show(next(iter(right.values())), 200)}. If it said something else, as it may when "
            "it samples, give that as the bug's output.",
            "bugs",
        )
    said = f"Left out {listing(right)}: the model's greedy completion does not have the mistake."
    return list(found), list(found.values()), [said] if right else []


def _blame(
    model: RegisteredLanguageModel, mistakes: list[Mistake], most: int, settled: Ints | None = None
) -> Blame:
    index = model.index
    skip = None if settled is None else np.isin(np.arange(len(index.training)), settled)
    return blame(index.tokens, index.model, index.examples, mistakes, most, skip)


def _group_of(finding: Finding) -> list[int]:
    return list(dict.fromkeys(row for own in finding.replacements for row in own.rows.tolist()))


def _bug_result(
    name: str, mistake: Mistake, loss: float, finding: Finding, training: Dataset
) -> BugResult:
    group, words = _group_of(finding), mistake.slips()[0].text
    near = training.ids_of(np.array(group[:_NEAR_IDS], np.intp))
    counts = len(group), 0, len(group)
    if finding.source == "table":
        what = show(words) if words else "an end"
        evidence = f"The table has {what} in a like place in {count(len(group), 'row')} near it."
        triage = Triage("wrong_labels", evidence, *counts, near)
    elif finding.source == "base_model":
        triage = Triage("base_model", _BASE_MODEL, *counts, near)
    else:
        triage = Triage("outside_data", _NOTHING_NEAR, *counts, near)
    return BugResult(name, mistake.label, finding.output, loss, triage, span=words)


def _ranking(found: Blame, ids: list[str], training: Dataset, with_rows: bool) -> list[RankedRow]:
    rows = np.array([own.row for own in found.rows], np.intp)
    contents = training.contents(rows) if with_rows else None
    return [
        RankedRow(
            training_id=name,
            score=own.score,
            gain=None,
            doubt=own.doubt,
            label=training.targets[own.row],
            suggested_label=training.targets[own.row] if own.mended is None else own.mended,
            helps=[ids[place] for place in own.mistakes],
            row=None if contents is None else contents[place],
            spans=own.spans,
        )
        for place, (name, own) in enumerate(zip(training.ids_of(rows), found.rows, strict=True))
    ]


def _advice(findings: list[Finding], ids: list[str]) -> str | None:
    """What to do about the bugs that the table did not teach."""
    lines = []
    for source, said in (("base_model", _BASE_MODEL), ("unknown", _NOTHING_NEAR)):
        if named := [name for name, own in zip(ids, findings, strict=True) if own.source == source]:
            lines.append(said if len(ids) == 1 else f"Of the bugs {listing(named)}: {said}")
    return " ".join([*lines, _ADD_ROWS]) if lines else None


def _larger_group(rows: int, mended: int, budget: int) -> str | None:
    if rows <= budget or mended < budget:
        return None
    return (
        f"About {rows:,} rows may have taught this, and the fix mends at most {budget:,}. Raise "
        "the budget, or ask for a diagnosis, which names the group and a replacement."
    )


def _verify(
    model: RegisteredLanguageModel,
    tuner: FineTuner,
    ids: list[str],
    mistakes: list[Mistake],
    found: Blame,
    changes: Relabelling,
    options: FixOptions,
    progress: Progress,
) -> Verification:
    first, planned = tuner.fits, options.controls + 2
    progress(0.0, "retraining without the fix")
    before = Completed.of(tuner.baseline(model.edits), mistakes)
    progress(1 / planned, "retraining with the fix")
    after = Completed.of(tuner.fit(model.edits.then(Edits(changes))), mistakes)
    controls, random = [], np.random.default_rng(options.seed)
    for number in range(options.controls):
        progress((number + 2) / planned, f"control {number + 1} of {options.controls}")
        control = tuner.fit(model.edits.then(_control(model, found, len(changes), random)))
        controls.append(float(bug_losses(control, mistakes).sum()))
    outcomes = bug_outcomes(ids, before, after)
    return Verification(
        loss_before=before.loss,
        loss_after=after.loss,
        bugs_fixed=sum(own.fixed for own in outcomes),
        bugs_right=int(np.count_nonzero(~after.unmet)),
        bugs=outcomes,
        beats_controls=beats(after.loss, [before.loss, *controls], 1) if controls else None,
        false_alarm_rate=FALSE_ALARM_RATE if controls else None,
        control_losses=controls,
        holdout=_on_holdout(model, model.decisions, before.model, after.model)[0],
        reproduced=model.edits.change(model.index.training)
        or before.outputs == model.index.model.complete([own.prompt for own in mistakes]),
        refits=tuner.fits - first,
    )


def _control(
    model: RegisteredLanguageModel, found: Blame, size: int, random: np.random.Generator
) -> Edits:
    """The same replacements in as many rows that are not blamed, or in all such that there are."""
    each = (own for finding in found.findings for own in finding.replacements)
    words = {own.text: own.new_text for own in each if own.text and own.new_text is not None}
    if not words:
        return Edits()
    action = Replace(replace=[TextChange(text=old, new_text=new) for old, new in words.items()])
    blamed = [row for finding in found.findings for row in _group_of(finding)]
    taken = [*blamed, *(own.row for own in found.rows), *model.edits.settled]
    free = np.setdiff1d(np.flatnonzero(action.applies_to(model.columns)), np.array(taken, np.intp))
    rows = random.permutation(free)[:size]
    return Edits(Relabelling(rows, action.new_targets(model.columns, rows)))


def _doubts_about(proof: Verification) -> list[str]:
    doubts = []
    if not proof.reproduced:
        doubts.append(
            "Training on the unchanged table gave other completions than the model's. The fix is "
            "measured against that refit."
        )
    if proof.beats_controls is False:
        doubts.append(
            "The fix does not beat its controls: changing nothing, or the same words in other "
            "rows, did about as well. Its effect may be only the noise of retraining."
        )
    return doubts


def _proved(
    model: RegisteredLanguageModel,
    tuner: FineTuner,
    cause: Cause,
    ids: list[str],
    mistakes: list[Mistake],
) -> Cause:
    """Proven if the repair ends most of its bugs, and does not make the holdout worse."""
    assert cause.repair is not None
    own = [mistake for name, mistake in zip(ids, mistakes, strict=True) if name in cause.helps]
    decisions = model.decisions.adding(cause.repair, model.columns)
    before = Completed.of(tuner.baseline(model.edits), own)
    after = Completed.of(tuner.fit(decisions.edits_to(model.columns)), own)
    holdout, mended, left_out = _on_holdout(model, decisions, before.model, after.model)
    fixed = int(np.count_nonzero(before.unmet & ~after.unmet))
    ends_most = 2 * fixed > before.unmet.sum() and after.loss < before.loss / 2
    proof = CauseVerification(fixed, holdout, left_out, holdout_rows_mended=mended)
    harms = holdout is not None and holdout.loss_after > _MOST_RISE * holdout.loss_before
    proven = bool(ends_most and not (harms and verdict_on(holdout) == "worse"))
    return replace(cause, proven=proven, verification=proof)


def _on_holdout(
    model: RegisteredLanguageModel,
    decisions: Decisions,
    before: LanguageModel,
    after: LanguageModel,
) -> tuple[HoldoutOutcome | None, int, int]:
    """Also how many of its rows had a repaired fault too, and were mended or left out."""
    if model.holdout is None:
        return None, 0, 0
    columns, repaired = replace(model.columns, dataset=model.holdout), Decisions()
    for bound in decisions.repairs:
        try:
            repaired = repaired.adding(bound.repair, columns)
        except InputError:  # The holdout has no such rows, or lacks a column of the condition.
            continue
    edits = repaired.edits_to(columns)
    rows, counts = edits.apply(model.holdout), (len(edits.labels), len(edits.removed))
    signature = model.index.signature
    return holdout_outcome(rows, signature, before, after) if len(rows) else None, *counts
