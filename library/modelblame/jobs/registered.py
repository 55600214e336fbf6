"""What every job works on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from modelblame.data.decisions.edits import Edits
from modelblame.data.decisions.standing import Decisions
from modelblame.data.tables.conditions import Columns
from modelblame.data.tables.dataset import Dataset
from modelblame.diagnosis.examiner import Examiner
from modelblame.evaluation.screening import Screened
from modelblame.index.parts import Index
from modelblame.retraining.retrainer import Retrainer
from modelblame.since.versions import Versions


@dataclass(frozen=True)
class RegisteredModel:
    """A model's index, with its decisions, its holdout and the means to retrain it."""

    index: Index
    retrainer: Retrainer
    decisions: Decisions
    #: The training table, with the names that a condition calls its labels and ids by.
    columns: Columns
    #: Reading a holdout is slow, so only a job that uses it calls one of these. Where there is no
    #: holdout, the first gives None and the second raises `InputError`.
    find_holdout: Callable[[], Screened | None]
    require_holdout: Callable[[], Screened]

    @cached_property
    def edits(self) -> Edits:
        """What the decisions do to the training table."""
        return self.decisions.edits_to(self.columns)

    @cached_property
    def holdout(self) -> Dataset | None:
        """The holdout's rows, less any copies of training rows."""
        return None if (found := self.find_holdout()) is None else found.unseen()

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(self.index, self.columns, self.decisions, self.holdout)

    def judged_as_in(self, versions: Versions | None) -> "RegisteredModel":
        """This model, with the tolerance that it shares with an earlier version."""
        if versions is None:
            return self
        index = versions.new.index
        return replace(self, index=index, retrainer=self.retrainer.judging_by(index.model.task))
