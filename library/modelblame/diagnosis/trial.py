"""Turn suspects into causes: choose each one's repair, and spend the refits on proving them."""

from dataclasses import dataclass, replace

from modelblame.arrays import Mask
from modelblame.contract.diagnoses import Cause
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.repairs import from_repaired_sources
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.diagnosis.faults import Suspect
from modelblame.diagnosis.proof import Outcome, Proof
from modelblame.errors import InputError
from modelblame.retraining.retrainer import CannotRetrain


@dataclass(frozen=True)
class _Verdict:
    suspect: Suspect
    repair: Repair
    #: None if there was no refit.
    outcome: Outcome | None = None
    #: Whether it was measured with the first cause's repair in place.
    stacked: bool = False

    @property
    def proven(self) -> bool:
        return self.outcome is not None and self.outcome.proven

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """Proven causes first, by the share of the holdout's loss that their repair leaves."""
        holdout = self.outcome and self.outcome.verification.holdout
        if not (self.proven and holdout):
            return True, True, 0.0
        return False, self.stacked, holdout.loss_after / holdout.loss_before


@dataclass(frozen=True)
class Trial:
    proof: Proof
    columns: Columns
    decisions: Decisions
    #: It adds why a cause is unproven.
    warnings: list[str]

    def causes(self, suspects: list[Suspect]) -> list[Cause]:
        """Without those whose repair would be refused, or clearly harms the holdout."""
        alone = (self._alone(own, len(suspects) - n) for n, own in enumerate(suspects, 1))
        verdicts = sorted(filter(None, alone), key=lambda own: own.standing)
        if verdicts and verdicts[0].proven:
            verdicts = [own if own.proven else self._after(verdicts[0], own) for own in verdicts]
        standing = [own for own in verdicts if not (own.outcome and own.outcome.refuted)]
        return [self._cause(own) for own in sorted(standing, key=lambda own: own.standing)]

    def _alone(self, suspect: Suspect, spare: int) -> _Verdict | None:
        """`spare` refits are kept for later suspects."""
        verdict = _Verdict(suspect, suspect.repair)
        if (edits := self._edits(suspect.repair)) is None:
            return None
        judges = self._judges(suspect)
        try:
            outcome = self.proof.of(edits, judges)
        except CannotRetrain as reason:
            self.warnings.append(f"A cause is unproven. {reason}")
            return verdict
        # Removal is the repair that needs no guess, and the one that a gentler must match.
        removal, gentler = (
            Repair(where=suspect.repair.where, remove=True),
            not suspect.repair.remove,
        )
        worth_trying = gentler and outcome.losses is not None and self.proof.left > spare
        other = self._attempt(self._edits(removal), judges) if worth_trying else None
        if other and other.proven and (other.clearly_beats(outcome) or not outcome.proven):
            return _Verdict(suspect, removal, other)
        return replace(verdict, outcome=outcome)

    def _after(self, first: _Verdict, verdict: _Verdict) -> _Verdict:
        """A large fault drowns a smaller one's effect, so try again with that one repaired."""
        edits = self._edits(first.repair, verdict.repair)
        outcome = self._attempt(edits, self._judges(first.suspect, verdict.suspect), first.outcome)
        if outcome is None:  # Beside a larger fault, harm to the holdout refutes nothing.
            return replace(verdict, outcome=verdict.outcome and replace(verdict.outcome, z=0.0))
        return replace(verdict, outcome=outcome, stacked=True)

    def _attempt(
        self, edits: Edits | None, judges: Mask | None, base: Outcome | None = None
    ) -> Outcome | None:
        try:
            return None if edits is None else self.proof.of(edits, judges, base)
        except CannotRetrain:
            return None

    def _edits(self, *repairs: Repair) -> Edits | None:
        """Everything that would stand if they were accepted; None if one would be refused."""
        decisions = self.decisions
        try:
            for repair in repairs:
                decisions = decisions.with_repair(repair, self.columns)
            return decisions.edits_to(self.columns)
        except InputError:
            return None

    def _judges(self, *suspects: Suspect) -> Mask | None:
        """The holdout rows that may judge a repair. Those with its fault would vote against it."""
        if (holdout := self.proof.holdout) is None:
            return None
        repairs = [own.repair.model_copy(update={"where": own.where}) for own in suspects]
        repairs += [bound.repair for bound in (*self.decisions.made, *self.decisions.repairs)]
        return ~from_repaired_sources(replace(self.columns, dataset=holdout), repairs)

    def _cause(self, verdict: _Verdict) -> Cause:
        suspect, outcome = verdict.suspect, verdict.outcome
        if verdict.stacked:
            self.warnings.append("A later cause was measured with the first one's repair in place.")
        if outcome is not None and self.proof.holdout is not None and not outcome.proven:
            self.warnings.append(
                "A cause is unproven: too few holdout rows are free of it."
                if outcome.losses is None
                else "A cause is unproven: its repair helped no bug, or moved the holdout no more "
                "than noise does. A larger holdout may tell."
            )
        return Cause(
            where=verdict.repair.where,
            rows=int(self.columns.meet(verdict.repair.where).sum()),
            fault=suspect.fault,
            column=suspect.column,
            evidence=suspect.evidence,
            examples=suspect.examples,
            helps=outcome.helps if outcome else [],
            repair=verdict.repair,
            proven=verdict.proven,
            verification=outcome.verification if outcome else None,
            contrast=suspect.contrast,
        )
