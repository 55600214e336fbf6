"""Find the groups of rows that stand out, and have each one judged. It retrains nothing."""

from modelblame.diagnosis.search.changes import SearchOfChanges
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.served import serving_fault
from modelblame.diagnosis.search.suspects import Findings, Witness
from modelblame.diagnosis.search.training import TrainingSearch
from modelblame.diagnosis.search.witnessed import search_beside


def find_suspects(sample: Sample) -> Findings:
    """Training rows against each other first, so that the rest can be trusted as a reference."""
    findings = Findings()
    search = (TrainingSearch if sample.changes is None else SearchOfChanges)(sample, findings)
    search.run()
    witnesses: list[Witness] = ["holdout", "bugs"]
    # Rows that were served wrongly would make good training rows look faulty.
    served = {witness: serving_fault(search, witness) for witness in witnesses}
    if (suspect := served["bugs"] or served["holdout"]) is not None:
        findings.suspects.append(suspect)
    elif sample.changes is None:
        for witness in witnesses:
            search_beside(search, witness)
    return findings
