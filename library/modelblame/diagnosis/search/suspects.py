"""A group of rows with the explanation that won its case: a cause that has yet to be proven."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np

from modelblame.contract.conditions import Where
from modelblame.contract.diagnoses import Contrast, Fault, Side
from modelblame.contract.repairs import Repair
from modelblame.diagnosis import contrasts
from modelblame.diagnosis.case import Case
from modelblame.diagnosis.faults import side_of
from modelblame.diagnosis.judge import Verdict, evidence

_EXAMPLES = 5

Witness: TypeAlias = Literal["holdout", "bugs", "traffic"]


@dataclass(frozen=True)
class Suspect:
    #: The group. A repair's condition may narrow it, such as to the classes that are wrong in it.
    where: Where
    fault: Fault
    columns: tuple[str, ...]
    mechanism: str
    #: What would put it right, the gentlest first.
    repairs: tuple[Repair, ...]
    contrast: Contrast
    examples: list[str]
    #: The excess loss of all its rows in nats, and the share of that which its repair removes.
    excess: float
    share: float
    #: Whether its cells alone show the fault.
    evident: bool
    #: The rows beyond the training table that showed it, if any did. They cannot prove it as well.
    witness: Witness | None
    side: Side

    @property
    def is_served(self) -> bool:
        """Whether it is about how the model is used, and not about wrong training rows."""
        return self.side != "training" or self.fault == "leak"

    @classmethod
    def of(
        cls, where: Where, size: int, case: Case, verdict: Verdict, witness: Witness | None
    ) -> "Suspect":
        """`size` counts the group's rows in the sample."""
        explanation = verdict.explanation
        plainest = np.argsort(-evidence(case, verdict, case.rows), kind="stable")[:_EXAMPLES]
        earlier = case.group.served and case.group.is_period
        return cls(
            where,
            explanation.fault,
            explanation.columns,
            explanation.mechanism,
            tuple(
                own.model_copy(update={"where": where | own.where}) for own in explanation.repairs
            ),
            replace(contrasts.of(case, explanation), rest_is_earlier=earlier),
            case.rows.ids_of(plainest),
            size * (max(verdict.gain, 0) + verdict.left),
            verdict.share if case.group.labelled else 1.0,
            verdict.evident,
            witness,
            side_of(explanation.fault, case) or "training",
        )


@dataclass
class Findings:
    suspects: list[Suspect] = field(default_factory=list)
    #: Groups with a clear excess loss that no fault explains, each with that loss in nats.
    unexplained: list[tuple[Where, float]] = field(default_factory=list)
    unexplained_traffic: list[tuple[Where, float]] = field(default_factory=list)
    #: The newest or oldest rows, if their labels follow another rule. That may be no fault at all.
    other_rule: list[tuple[Where, float]] = field(default_factory=list)

    @property
    def loss_without_cause(self) -> float:
        """Such groups may overlap, so only the largest counts."""
        return max((loss for _, loss in (*self.unexplained, *self.other_rule)), default=0.0)
