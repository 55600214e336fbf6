"""Turn suspects into causes: try each as its side allows, and share the loss out among them."""

from dataclasses import dataclass, replace

import numpy as np

from modelblame.contract.diagnoses import Cause
from modelblame.data.decisions.standing import apply_to_all
from modelblame.data.tables.traffic import SERVED_AT
from modelblame.diagnosis import sentences
from modelblame.diagnosis.examiner import Examiner
from modelblame.diagnosis.proof.corrections import try_correction
from modelblame.diagnosis.proof.judges import Judges
from modelblame.diagnosis.proof.refits import Proof
from modelblame.diagnosis.proof.trial import Ruling, Trial
from modelblame.diagnosis.search.suspects import Findings, Suspect
from modelblame.diagnosis.witnesses import Witnesses, unread

_NO_REMEDY = "only newer or other training data can put it right, so there is nothing to try"


@dataclass(frozen=True)
class Court:
    examiner: Examiner
    witnesses: Witnesses
    proof: Proof
    #: The training table's column of times.
    clock: str | None
    #: It adds why a cause is not proven.
    warnings: list[str]

    def causes(self, findings: Findings) -> list[Cause]:
        """What shows in the served rows comes first. The training table's faults share the rest."""
        served = [own for own in findings.suspects if own.is_served]
        groups = [*((own.where, own.excess) for own in served), *findings.unexplained_traffic]
        weights = np.array([excess for _, excess in groups]) + 1e-9
        if len(groups) > 1 and all(own.witness == "traffic" for own in served):
            wheres = [where for where, _ in groups]
            weights = self.witnesses.in_own_loss(self.examiner.index.model, wheres, weights) + 1e-9
        weights /= weights.sum()
        causes = [*filter(None, map(self._served_cause, served, weights))]
        room = 1 - sum(cause.explains or 0 for cause in causes)
        rulings = self._trial().rulings([own for own in findings.suspects if not own.is_served])
        total = sum(own.suspect.excess for own in rulings) + findings.loss_without_cause
        # Beside a fault of the served rows, a real one in the table would seem to explain nothing.
        whole = sentences.TRAINING_LOSS if causes else sentences.EXCESS_LOSS
        for ruling in rulings:
            share = ruling.suspect.share * ruling.suspect.excess / max(total, 1e-9)
            cause = self._repaired(ruling, share, whole)
            causes.append(replace(cause, explains=float(room * share)))
        # A serving fault is on its way to the model now, and so it outranks even a proven repair.
        urgent = {id(cause) for cause in causes if cause.side == "serving" and room < 0.5}
        return sorted(causes, key=lambda cause: (id(cause) not in urgent, not cause.proven))

    def _trial(self) -> Trial:
        """On the holdout, or on labelled traffic if there is none."""
        examiner, witnesses, clock = self.examiner, self.witnesses, self.clock
        if examiner.holdout is None and witnesses.labelled_traffic is not None:
            examiner, clock = replace(examiner, holdout=witnesses.labelled_traffic), SERVED_AT
        days, left = witnesses.days(examiner.holdout, clock), unread(len(examiner.holdout or ()))
        return Trial(self.proof, examiner.columns, examiner.decisions, examiner.judges, days, left)

    def _served_cause(self, suspect: Suspect, weight: float) -> Cause | None:
        if suspect.side != "serving" and suspect.repairs:
            return self._for_the_served(suspect, weight)
        witnesses, rows = self.witnesses, 0
        if suspect.witness == "traffic":
            rows = witnesses.count(suspect.repairs[0].where if suspect.repairs else suspect.where)
        if not suspect.repairs:
            return replace(self._cause(suspect, weight * suspect.share, _NO_REMEDY), rows=rows)
        served, correction = witnesses.served(suspect), suspect.repairs[0]
        tried = try_correction(self.examiner.index.model, correction, served)
        if tried.doubt and not suspect.evident and suspect.witness != "traffic":
            return None  # Bugs are picked for their loss, so some change always seems to suit them.
        explains = weight * (suspect.share if tried.share is None else tried.share)
        whole = sentences.EXCESS_LOSS if served.labelled.any() else sentences.CHANGE
        return replace(
            self._cause(suspect, explains, tried.doubt, whole),
            where=correction.where,
            rows=rows or len(served.labelled),
            helps=[*tried.helps] if suspect.witness == "bugs" else [],
            correction=correction,
            verification=tried.verification,
        )

    def _for_the_served(self, suspect: Suspect, weight: float) -> Cause | None:
        """A leak or a drift. Its repair is meant for rows as they are served, so those judge it."""
        examiner, witnesses = self.examiner, self.witnesses
        rows = witnesses.labelled_traffic
        if rows is not None:
            rows = rows.subset(np.flatnonzero(unread(len(rows))))
        elif examiner.holdout is not None and suspect.repairs[0].fill:
            rows = apply_to_all(suspect.repairs[0], witnesses.columns_of(examiner.holdout))
        size = len(rows or ())
        judges = rows and Judges(rows, np.arange(size), np.zeros(size, dtype=bool))
        trial = Trial(
            self.proof,
            examiner.columns,
            examiner.decisions,
            lambda repairs: judges or None,
            witnesses.days(rows, SERVED_AT),
            np.ones(size, dtype=bool),
        )
        for ruling in trial.rulings([suspect]):
            return self._repaired(ruling, weight * suspect.share)
        # Say what it is, even if the table cannot take the repair.
        return self._cause(suspect, weight * suspect.share, "its repair cannot be trained on")

    def _repaired(
        self, ruling: Ruling, explains: float, whole: str = sentences.EXCESS_LOSS
    ) -> Cause:
        suspect, outcome, repair = ruling.suspect, ruling.outcome, ruling.repair
        if ruling.stacked:
            self.warnings.append("A later cause was measured with the first one's repair in place.")
        # A repair may be of other rows than the cause: the older ones, or a class's whole segment.
        where = suspect.repairs[0].where if suspect.fault == "missing" else repair.where
        where = suspect.where if suspect.side == "world" else where
        return replace(
            self._cause(suspect, explains, ruling.doubt, whole),
            where=where,
            rows=int(self.examiner.columns.meet(where).sum()),
            helps=outcome.helps if outcome else [],
            repair=repair,
            contrast=replace(suspect.contrast, after=None) if repair.remove else suspect.contrast,
            verification=outcome.verification if outcome else None,
        )

    def _cause(
        self,
        suspect: Suspect,
        explains: float,
        doubt: str | None,
        whole: str = sentences.EXCESS_LOSS,
    ) -> Cause:
        if doubt:
            self.warnings.append(sentences.doubt(suspect, doubt))
        return Cause(
            where=suspect.where,
            rows=0,
            fault=suspect.fault,
            column=next(iter(suspect.columns), None),
            evidence=sentences.evidence(suspect, explains, proven=not doubt, whole=whole),
            examples=suspect.examples,
            helps=[],
            repair=None,
            proven=not doubt,
            verification=None,
            contrast=suspect.contrast,
            side=suspect.side,
            explains=float(explains),
            in_traffic=suspect.witness == "traffic",
        )
