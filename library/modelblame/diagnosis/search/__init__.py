"""Find the groups of rows that stand out, and have each one judged. It retrains nothing."""

from collections.abc import Callable
from dataclasses import replace

from modelblame.contract.conditions import Bounds, Where
from modelblame.contract.repairs import Repair
from modelblame.diagnosis.search.changes import SearchOfChanges
from modelblame.diagnosis.search.rounds import Hearing
from modelblame.diagnosis.search.sample import Sample
from modelblame.diagnosis.search.served import serving_fault
from modelblame.diagnosis.search.suspects import Findings, Suspect, Witness
from modelblame.diagnosis.search.traffic import TrafficSearch
from modelblame.diagnosis.search.training import TrainingSearch
from modelblame.diagnosis.search.witnessed import search_beside

# What is left of an old row's weight, once the world has changed.
_OLD_WEIGHT = 0.1


def find_suspects(
    sample: Sample,
    search_of_traffic: Callable[[TrainingSearch], TrafficSearch] | None = None,
    holdout_is_traffic: bool = False,
) -> Findings:
    """Training rows against each other first, so that the rest can be trusted as a reference."""
    findings = Findings()
    search = (TrainingSearch if sample.changes is None else SearchOfChanges)(sample, findings)
    search.later = sample.holdout if holdout_is_traffic else search.later
    search.run()
    in_traffic = Findings()
    if search_of_traffic is not None:
        (traffic := search_of_traffic(search)).run()
        in_traffic = traffic.findings
    world = [own for own in in_traffic.suspects if own.side == "world"]
    served = [own for own in in_traffic.suspects if own.side != "world"]
    witnesses: list[Witness] = ["bugs"] if search_of_traffic else ["bugs", "holdout"]
    for witness in witnesses:
        served = served or [*filter(None, [serving_fault(search, witness)])]
    # Rows that were served wrongly would make good training rows look faulty. So would a world that
    # has changed since earlier traffic, which agreed with them.
    dated = any(isinstance(own, Bounds) for suspect in world for own in suspect.where.values())
    if not (served or dated) and sample.changes is None:
        known = len(findings.suspects)
        search_beside(search, "holdout")
        search_beside(search, "bugs")
        if holdout_is_traffic and findings.suspects[known:]:
            world = [own for own in world if own.fault != "drift"]
    newest = [
        own
        for own in search.with_another_rule
        if own.case.group.is_newest and search.are_like(search.later, own, 0.35)
    ]
    if holdout_is_traffic and newest and not served:
        world = [_drift(newest[0]), *(own for own in world if own.fault != "drift")]
        findings.other_rule.clear()
    findings.suspects += [*served, *world]
    findings.unexplained_traffic = in_traffic.unexplained
    return findings


def _drift(hearing: Hearing) -> Suspect:
    """The newest training rows follow another rule, and so does the traffic."""
    assert hearing.verdict is not None
    suspect = Suspect.of(
        hearing.where, int(hearing.inside.sum()), hearing.case, hearing.verdict, None
    )
    old: Where = {
        name: Bounds(below=own.min)
        for name, own in hearing.where.items()
        if isinstance(own, Bounds)
    }
    return replace(
        suspect,
        side="world",
        fault="drift",
        columns=(),
        mechanism="the newest training rows and the traffic follow another rule than older rows",
        repairs=(Repair(where=old, weight=_OLD_WEIGHT), Repair(where=old, remove=True))
        if old
        else (),
        contrast=replace(suspect.contrast, after=None),
    )
