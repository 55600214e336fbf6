"""The jobs of a model with several outputs. Each runs on their views, and merges the results.

Every mapping here is by the outputs' names, in the model's order.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from modelblame.complaints import Bugs
from modelblame.contract.options import FixOptions, choose_method
from modelblame.contract.progress import Progress, between, silent
from modelblame.contract.results import (
    BugOutcome,
    BugResult,
    Fix,
    FixResult,
    HoldoutOutcome,
    RefitOutcome,
    Verification,
)
from modelblame.data.tables.dataset import Dataset
from modelblame.errors import listing
from modelblame.index.registration import shared_methods
from modelblame.jobs import refit as refitting
from modelblame.jobs.fix import fix
from modelblame.jobs.registered import RegisteredModel
from modelblame.retraining.outputs import OutputRetrainer, WholeModel
from modelblame.since.question import Question

Views: TypeAlias = Mapping[str, RegisteredModel]
B = TypeVar("B", BugResult, BugOutcome)
T = TypeVar("T")
_VERIFIED_APART = (
    "Each output's changes were verified in refits of their own. Where outputs share trees, layers "
    "or a chain, making all of them at once can give a slightly different model."
)


def joined(views: Views, fitted: Callable[[], Any], own_training: Any = None) -> Views:
    """The views, each with a retrainer that trains the whole model."""
    indexes = {name: view.index for name, view in views.items()}
    whole = WholeModel(fitted, indexes, {n: view.edits for n, view in views.items()}, own_training)
    return {n: replace(view, retrainer=OutputRetrainer(whole, n)) for n, view in views.items()}


def fix_outputs(
    views: Views,
    bugs: Mapping[str, Dataset],
    options: FixOptions,
    warnings: Sequence[str] = (),
    progress: Progress = silent,
    publish: Callable[[FixResult], None] = lambda result: None,
) -> FixResult:
    """Rank rows for the outputs that the bugs get wrong, and share the budget among those."""
    method = choose_method(options.method, shared_methods(view.index for view in views.values()))
    if len({view.index.influence.methods[0] for view in views.values()}) > 1:
        options = options.model_copy(update={"method": method})  # Scores must be comparable.
    asked, remarks = _wrong(views, bugs)
    units = {name: _unit(views[name]) for name in asked}
    losses = {n: own.measure(views[n].index.model).loss / units[n] for n, own in asked.items()}
    budgets = _shares(losses, options.budget)
    if omitted := [name for name in asked if name not in budgets]:
        remarks.append(f"The budget is too small to take in the outputs {listing(omitted)}.")

    def run(verify: str, progress: Progress) -> FixResult:
        results = {}
        for place, (name, budget) in enumerate(budgets.items()):
            own = {"budget": budget, "limit": options.ranked, "verify": verify}
            part = between(progress, place / len(budgets), (place + 1) / len(budgets))
            question = Question(asked[name], [*warnings, *remarks])
            results[name] = fix(views[name], question, options.model_copy(update=own), part)
        return _merged(results, units, options.ranked)

    ranked = run("none", silent)
    if options.verify == "none":
        return ranked
    publish(ranked)
    return run(options.verify, progress)


def _wrong(views: Views, bugs: Mapping[str, Dataset]) -> tuple[dict[str, Bugs], list[str]]:
    """For each output, the bugs that it gets wrong, and warnings. If none is wrong, all of them."""
    wrong = {
        name: rows.subset(places)
        for name, rows in bugs.items()
        if len(places := np.flatnonzero(Bugs(rows).measure(views[name].index.model).unmet))
    } or bugs
    taken = {bug for rows in wrong.values() for bug in rows.ids_of()}
    right = _distinct(own for rows in bugs.values() for own in rows.ids_of() if own not in taken)
    said = f"The model already gets {listing(right)} right, so those bugs are left out."
    return {name: Bugs(rows) for name, rows in wrong.items()}, [said] if right else []


def _unit(view: RegisteredModel) -> float:
    """The loss of always predicting the best constant. For squared error, the labels' variance.

    Measured in it, an output in grams does not outweigh one in kilograms.
    """
    task, targets = view.index.model.task, view.index.training.targets
    constant = np.broadcast_to(task.best_constant(targets), (len(targets), task.width))
    return float(task.losses(constant, targets).mean()) or 1.0


def _shares(losses: Mapping[str, float], budget: int) -> dict[str, int]:
    """One change for each output, the worst first, and the rest in proportion to their losses."""
    worst = sorted(losses, key=losses.__getitem__, reverse=True)[:budget]
    names = [name for name in losses if name in worst]
    running = np.cumsum([losses[name] or 1e-300 for name in names])
    extras = np.diff(np.rint(running / running[-1] * (budget - len(names))), prepend=0)
    return {name: 1 + int(extra) for name, extra in zip(names, extras, strict=True)}


def _merged(results: Mapping[str, FixResult], units: Mapping[str, float], limit: int) -> FixResult:
    """The ranking ends with any changed rows that fall outside its limit."""
    each = list(results.values())
    rows = [
        replace(row, output=name, score=row.score / (units[name] if row.gain is not None else 1))
        for name, own in results.items()
        for row in own.ranking
    ]
    rows.sort(key=lambda row: -row.score)
    changes = {
        (change.training_id, name): replace(change, output=name)
        for name, own in results.items()
        for change in own.fix.changes
    }
    changed = [changes.get((row.training_id, str(row.output))) for row in rows]
    leading = results[str(rows[0].output)] if rows else each[0]
    verification = _verification(results)
    warnings = said_of({name: own.warnings for name, own in results.items()})
    return replace(
        leading,
        exactness="first_order" if len({own.exactness for own in each}) > 1 else leading.exactness,
        omits=_distinct(text for own in each for text in own.omits),
        bugs=[*map(_bug, _by_id({name: own.bugs for name, own in results.items()}))],
        ranking=[row for place, row in enumerate(rows) if place < limit or changed[place]],
        fix=Fix(
            [change for change in changed if change],
            sum(own.fix.loss_before for own in each),
            _total(own.fix.loss_after for own in each),
            # An estimate counts the bugs that it fixes, but does not say which they are.
            None if _share_bugs(each) else _total(own.fix.bugs_fixed for own in each),
        ),
        verification=verification,
        warnings=warnings + [_VERIFIED_APART] * (verification is not None and len(each) > 1),
        advice=None,
    )


def _share_bugs(results: Sequence[FixResult]) -> bool:
    ids = [bug.id for own in results for bug in own.bugs]
    return len(set(ids)) < len(ids)


def _verification(results: Mapping[str, FixResult]) -> Verification | None:
    """A fix beats its controls if the changes to every output beat theirs."""
    proofs = {name: own.verification for name, own in results.items() if own.verification}
    if len(proofs) < len(results):
        return None
    each = list(proofs.values())
    tried = [own for name, own in proofs.items() if results[name].fix.changes] or each
    grouped = _by_id({name: own.bugs for name, own in proofs.items()})
    bugs = [*map(_outcome, grouped)]
    fresh = [own.holds_under_fresh_seed for own in each if own.holds_under_fresh_seed is not None]
    return replace(
        each[0],
        loss_before=sum(own.loss_before for own in each),
        loss_after=sum(own.loss_after for own in each),
        bugs=bugs,
        bugs_fixed=sum(bug.fixed for bug in bugs),
        bugs_right=None if _share_bugs([*results.values()]) else _total(o.bugs_right for o in each),
        beats_controls=all(own.beats_controls for own in tried) if each[0].control_losses else None,
        control_losses=np.sum([own.control_losses for own in each], axis=0).tolist(),
        holdout=_holdout({name: own.holdout for name, own in proofs.items()}),
        reproduced=all(own.reproduced for own in each),
        refits=sum(own.refits for own in each),
        holds_under_fresh_seed=all(fresh) if fresh else None,
    )


def refit_outputs(views: Views) -> tuple[Any, list[str]]:
    """The whole model, trained on the corrected table, and what a reader should know of it."""
    changed = {name: own for name, own in views.items() if own.edits.change(own.index.training)}
    # A removal changes every output, and one of them is enough to show that a refit reproduces.
    relabelled = {n: v for n, v in changed.items() if v.edits.corrections(v.index.training.targets)}
    checked = relabelled or dict([next(iter(views.items()))])
    for view in checked.values():
        view.retrainer.require_replaceable()
    warnings = said_of({name: refitting.caveats(view) for name, view in checked.items()})
    return refitting.refit(next(iter(checked.values())), learning=False).fitted, warnings


def judge_outputs(views: Views, refitted: Any, bugs: Mapping[str, Dataset]) -> RefitOutcome:
    """A bug is fixed when every output that it names is right."""
    outcomes = {
        name: refitting.judge(
            view, view.retrainer.adopt(refitted), Bugs(bugs[name]) if name in bugs else None
        )
        for name, view in views.items()
    }
    was_wrong = {
        bug
        for name, rows in bugs.items()
        for bug in rows.ids_of(np.flatnonzero(Bugs(rows).measure(views[name].index.model).unmet))
    }
    listed = [*map(_outcome, _by_id({name: own.bugs for name, own in outcomes.items()}))]
    each = list(outcomes.values())
    return replace(
        each[0],
        corrections=sum(own.corrections for own in each),
        bugs=listed,
        bugs_fixed=sum(bug.fixed for bug in listed),
        bugs_newly_wrong=sum(bug.id not in was_wrong for bug in listed),
        bugs_omitted=max(own.bugs_omitted for own in each),
        holdout=_holdout({name: own.holdout for name, own in outcomes.items()}),
    )


def said_of(warnings: Mapping[str, Sequence[str]]) -> list[str]:
    """Each warning once. One that does not hold for every output names those that it is about."""
    said = []
    for text in _distinct(text for own in warnings.values() for text in own):
        about = [name for name, own in warnings.items() if text in own]
        said.append(text if len(about) == len(warnings) else f"For {listing(about)}: {text}")
    return said


def _by_id(bugs: Mapping[str, Sequence[B]]) -> list[dict[str, B]]:
    """For each bug, what each of its outputs says of it."""
    found: dict[str, dict[str, B]] = defaultdict(dict)
    for name, own in bugs.items():
        for bug in own:
            found[bug.id][name] = bug
    return list(found.values())


def _mapped(parts: Mapping[str, Any], *fields: str) -> dict[str, Any]:
    return {field: {name: getattr(own, field) for name, own in parts.items()} for field in fields}


def _summed(parts: Mapping[str, Any], *fields: str) -> dict[str, Any]:
    return {field: sum(getattr(own, field) for own in parts.values()) for field in fields}


def _bug(parts: Mapping[str, BugResult]) -> BugResult:
    """Its triage is that of its first wrong output."""
    first = next(iter(parts.values()))
    return replace(first, **_mapped(parts, "label", "prediction"), **_summed(parts, "loss"))


def _outcome(parts: Mapping[str, BugOutcome]) -> BugOutcome:
    return replace(
        next(iter(parts.values())),
        **_mapped(parts, "prediction_before", "prediction_after"),
        **_summed(parts, "loss_before", "loss_after"),
        fixed=all(own.fixed for own in parts.values()),
    )


def _holdout(outcomes: Mapping[str, HoldoutOutcome | None]) -> HoldoutOutcome | None:
    """Losses and counts are summed over the outputs, so a row counts once for each."""
    parts = {name: own for name, own in outcomes.items() if own is not None}
    if not parts:
        return None

    def metrics(field: str) -> dict[str, float]:
        each = _mapped(parts, field)[field].items()
        return {f"{name}.{metric}": value for name, own in each for metric, value in own.items()}

    # The outputs' falls may be correlated, so their evidence is averaged and not added up.
    z = _total(own.loss_z for own in parts.values())
    return HoldoutOutcome(
        rows=max(own.rows for own in parts.values()),
        **_summed(parts, "loss_before", "loss_after", "newly_wrong", "newly_right"),
        metrics_before=metrics("metrics_before"),
        metrics_after=metrics("metrics_after"),
        loss_z=None if z is None else z / len(parts),
        outputs=len(parts),
    )


def _total(numbers: Iterable[Any]) -> Any:
    """None if any of them is."""
    listed = list(numbers)
    return None if None in listed else sum(listed)


def _distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))
