"""Choose each suspect's repair, and spend the refits on proving them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from modelblame.arrays import Ints, Mask
from modelblame.contract.repairs import Repair
from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.diagnosis.proof.judges import Judges
from modelblame.diagnosis.proof.refits import CLEAR, Outcome, Proof, losses_of, paired_z
from modelblame.diagnosis.search.suspects import Suspect
from modelblame.errors import InputError
from modelblame.retraining.retrainer import CannotRetrain

# A harsher repair replaces a gentler one if it is clearly better, and by this share of the gain.
_WORTH_THE_ROWS = 0.1


@dataclass(frozen=True)
class Ruling:
    suspect: Suspect
    repair: Repair
    #: None if there was no refit.
    outcome: Outcome | None
    #: Why it is not proven, if it is not.
    doubt: str | None
    #: Whether it was measured with the first cause's repair in place.
    stacked: bool = False

    @property
    def standing(self) -> tuple[bool, bool, float]:
        """Proven causes first, by the share of the holdout's loss that their repair leaves."""
        holdout = self.outcome and self.outcome.verification.holdout
        if self.doubt or not holdout:
            return True, not self.suspect.evident, -self.suspect.excess
        return False, self.stacked, holdout.loss_after / holdout.loss_before


@dataclass(frozen=True)
class Trial:
    proof: Proof
    columns: Columns
    decisions: Decisions
    #: Gives the holdout's rows that may judge these further repairs, or None without a holdout.
    judges_of: Callable[[list[Repair]], Judges | None]
    #: For each holdout row, its day if it has one, and whether the search left it unread.
    days: Ints | None
    unread: Mask

    def rulings(self, suspects: list[Suspect]) -> list[Ruling]:
        """Best first, without those whose repairs would all be refused.

        A repair that clearly harms the holdout refutes its story, unless the cells tell it.
        """
        allowed = [
            replace(own, repairs=tuple(filter(self._edits, own.repairs))) for own in suspects
        ]
        suspects = [own for own in allowed if own.repairs]
        if not suspects:
            return []
        judges = self.judges_of([own.repairs[0] for own in suspects])
        alone = (self._alone(own, judges, len(suspects) - n) for n, own in enumerate(suspects, 1))
        first, *later = sorted(alone, key=lambda own: own.standing)
        if not first.doubt:
            later = [self._after(first, own, judges) if own.doubt else own for own in later]
        rulings = [
            own
            for own in (first, *later)
            if own.suspect.evident or not (own.outcome and own.outcome.refuted)
        ]
        return sorted(rulings, key=lambda own: own.standing)

    def _alone(self, suspect: Suspect, judges: Judges | None, spare: int) -> Ruling:
        """`spare` refits are kept for later suspects."""
        best, *harsher = suspect.repairs
        ruling = self._attempt(suspect, best, judges)
        for repair in harsher:
            if self.proof.left > spare or (ruling.outcome is None and self.proof.left > 0):
                other = self._attempt(suspect, repair, judges)
                ruling = other if self._is_better(other, ruling, judges) else ruling
        return ruling

    def _is_better(self, other: Ruling, ruling: Ruling, judges: Judges | None) -> bool:
        if other.outcome is None or ruling.outcome is None:
            return other.outcome is not None
        holdout = ruling.outcome.verification.holdout
        if holdout is None or judges is None or bool(other.doubt) != bool(ruling.doubt):
            return bool(ruling.doubt and not other.doubt)
        old, new = (losses_of(own.model, judges) for own in (ruling.outcome, other.outcome))
        gain = holdout.loss_before - holdout.loss_after
        return paired_z(old, new) > CLEAR and bool((old - new).mean() > _WORTH_THE_ROWS * abs(gain))

    def _after(self, first: Ruling, ruling: Ruling, judges: Judges | None) -> Ruling:
        """A large fault drowns a smaller one's effect, so try again with that one repaired."""
        again = self._attempt(ruling.suspect, ruling.repair, judges, first)
        if again.outcome is None:  # Beside a larger fault, harm to the holdout refutes nothing.
            return replace(ruling, outcome=ruling.outcome and replace(ruling.outcome, z=0.0))
        return replace(again, stacked=True)

    def _attempt(
        self, suspect: Suspect, repair: Repair, judges: Judges | None, first: Ruling | None = None
    ) -> Ruling:
        edits, days = self._edits(*([first.repair] if first else []), repair), self.days
        if edits is None:
            return Ruling(suspect, repair, None, "its repair clashes with the first cause's")
        if judges is not None and suspect.witness == "holdout":
            judges, days = judges.only(self.unread), None if days is None else days[self.unread]
        days = None if judges is None or days is None else days[judges.places]
        try:
            outcome = self.proof.of(edits, judges, days, first.outcome if first else None)
        except CannotRetrain as reason:
            return Ruling(suspect, repair, None, str(reason))
        doubt = outcome.doubt
        if not doubt and suspect.witness == "bugs" and self._holdout_shares(repair):
            doubt = "only the bugs speak against these rows, and the holdout agrees with the rows"
        return Ruling(suspect, repair, outcome, doubt)

    def _holdout_shares(self, repair: Repair) -> bool:
        faulty = [own.faulty for own in map(self.judges_of, ([], [repair])) if own is not None]
        return bool(faulty and np.any(faulty[1] & ~faulty[0]))

    def _edits(self, *repairs: Repair) -> Edits | None:
        """Everything that would stand if they were accepted; None if one would be refused."""
        decisions = self.decisions
        try:
            for repair in repairs:
                decisions = decisions.with_repair(repair, self.columns)
            return decisions.edits_to(self.columns)
        except InputError:
            return None
