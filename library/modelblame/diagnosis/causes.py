"""Answer a diagnosis: find the suspects, and prove their repairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from modelblame.adapters.inspection import submodels_of
from modelblame.arrays import Mask, top
from modelblame.contract.diagnoses import NO_BUGS, Cause, DiagnosisOptions, DiagnosisResult
from modelblame.contract.progress import Progress, silent
from modelblame.contract.repairs import Repair
from modelblame.data.conditions import Columns
from modelblame.data.dataset import Dataset
from modelblame.data.decisions import Decisions
from modelblame.data.edits import Edits
from modelblame.data.repairs import from_repaired_sources
from modelblame.diagnosis.faults import Suspect
from modelblame.diagnosis.proof import Proof
from modelblame.diagnosis.sample import Sample
from modelblame.diagnosis.suspects import find_suspects
from modelblame.errors import InputError
from modelblame.index.parts import Index
from modelblame.model.deployed import Model
from modelblame.retraining.retrainer import NOT_REPRODUCED, CannotRetrain, Retrainer

_MOST_BUGS = 1000
_FEWEST_ROWS = 40
# Too few bugs cannot crowd anywhere.
_FEWEST_BUGS_SCANNED = 8


def diagnose(
    index: Index,
    retrainer: Retrainer,
    bugs: Dataset | None,
    holdout: Dataset | None,
    decisions: Decisions,
    options: DiagnosisOptions,
    label_column: str = "label",
    warnings: Sequence[str] = (),
    progress: Progress = silent,
) -> DiagnosisResult:
    """Without `bugs`, they are the holdout's worst errors. What was decided is not found again."""
    warnings = [*index.header.warnings, *warnings]
    if bugs is None:
        if holdout is None:
            raise InputError(NO_BUGS, "bugs")
        bugs = _worst_errors(index.model, holdout)
    else:
        index.model.predict(bugs.inputs())  # Refuse now what it cannot take.
    columns = Columns(index.training, index.signature, label_column=label_column)
    edits = decisions.edits_to(columns)

    progress(0.05, "searching for groups")
    suspects = suspects_in(
        index, edits.apply(index.training), holdout, bugs, label_column, warnings
    )
    proof = Proof(retrainer, edits, bugs, holdout, options.max_refits, progress)
    trial = _Trial(proof, columns, decisions, warnings)
    judged = [
        trial.judge(suspect, spare=len(suspects) - place - 1)
        for place, suspect in enumerate(suspects)
    ]
    causes = sorted(filter(None, judged), key=_standing)
    if causes and holdout is None:
        warnings.append("There is no holdout to judge the repairs on, so no cause is proven.")
    if proof.shortfall:
        warnings.append(f"A cause is unproven. {proof.shortfall}")
    if proof.refits and any(c.verification for c in causes) and not retrainer.baseline.reproduced:
        warnings.append(f"{NOT_REPRODUCED} Each repair is measured against that unchanged refit.")
    return DiagnosisResult(causes, len(bugs or ()), proof.refits, list(dict.fromkeys(warnings)))


def suspects_in(
    index: Index,
    training: Dataset,
    holdout: Dataset | None,
    bugs: Dataset | None,
    label_column: str,
    warnings: list[str],
) -> list[Suspect]:
    """The search, which trains nothing of the user's. It adds to `warnings` if it cannot run."""
    if index.schema is None:
        warnings.append("A sparse matrix has no named columns, so no group of rows can be named.")
        return []
    if np.count_nonzero(training.sample_weights()) < _FEWEST_ROWS:
        warnings.append(f"A table of under {_FEWEST_ROWS} rows is too small to show a cause.")
        return []
    submodel, by_bugs = (
        submodels_of(index.model.fitted)[0],
        holdout is None and len(bugs or ()) >= _FEWEST_BUGS_SCANNED,
    )
    sample = Sample.draw(
        training,
        bugs if by_bugs else holdout,
        index.schema,
        index.signature,
        lambda inputs: index.neighbours.points_of(submodel.transform(inputs)),
    )
    return find_suspects(sample, by_bugs, label_column)


@dataclass(frozen=True)
class _Trial:
    proof: Proof
    columns: Columns
    decisions: Decisions
    warnings: list[str]

    def judge(self, suspect: Suspect, spare: int) -> Cause | None:
        """None if its repair is refused or refuted. `spare` refits are kept for later suspects."""
        repair, outcome = suspect.repair, None
        if (edits := self._edits(repair)) is None:
            return None
        try:
            judges = self._judges(suspect)
            outcome = self.proof.of(edits, judges)
            # Removal is the repair that needs no guess, and the one that a gentler must match.
            removal = Repair(where=suspect.where, remove=True)
            worth_trying = (
                outcome.losses is not None and not repair.remove and self.proof.left > spare
            )
            if worth_trying and (edits := self._edits(removal)) is not None:
                other = self.proof.of(edits, judges)
                if other.proven and (other.clearly_beats(outcome) or not outcome.proven):
                    repair, outcome = removal, other
        except CannotRetrain as reason:
            if outcome is None:
                self.warnings.append(f"A cause is unproven. {reason}")
        if outcome is not None and outcome.refuted:
            return None
        if outcome is not None and outcome.losses is None and self.proof.holdout is not None:
            self.warnings.append("A cause is unproven: too few holdout rows are free of it.")
        elif outcome is not None and outcome.losses is not None and not outcome.proven:
            self.warnings.append(
                "A cause is unproven: its repair helped no bug, or moved the holdout no more than "
                "noise does. A larger holdout may tell."
            )
        return Cause(
            where=suspect.where,
            rows=int(self.columns.meet(suspect.where).sum()),
            fault=suspect.fault,
            column=suspect.column,
            evidence=suspect.evidence,
            examples=suspect.examples,
            helps=outcome.helps if outcome else [],
            repair=repair,
            proven=outcome is not None and outcome.proven,
            verification=outcome.verification if outcome else None,
            contrast=suspect.contrast,
        )

    def _edits(self, repair: Repair) -> Edits | None:
        """Everything that would stand if it were accepted; None if it would be refused."""
        try:
            return self.decisions.with_repair(repair, self.columns).edits_to(self.columns)
        except InputError:
            return None

    def _judges(self, suspect: Suspect) -> Mask | None:
        """The holdout rows that may judge a repair. Those with its fault would vote against it."""
        if (holdout := self.proof.holdout) is None:
            return None
        own = suspect.repair.model_copy(update={"where": suspect.where})
        repairs = [
            own,
            *(bound.repair for bound in (*self.decisions.made, *self.decisions.repairs)),
        ]
        return ~from_repaired_sources(replace(self.columns, dataset=holdout), repairs)


def _worst_errors(model: Model, holdout: Dataset) -> Dataset | None:
    predictions, objective = model.predict(holdout.inputs(), "holdout_data"), model.objective
    losses = objective.losses(predictions.outputs, holdout.targets)
    rows = top(losses * objective.wrong(predictions.decided, holdout.targets), _MOST_BUGS)
    return holdout.subset(rows) if len(rows) else None


def _standing(cause: Cause) -> tuple[bool, float]:
    """Proven causes first, by the share of the holdout's loss that their repair leaves."""
    holdout = cause.verification and cause.verification.holdout
    if not (cause.proven and holdout):
        return True, 0.0
    return False, holdout.loss_after / holdout.loss_before
